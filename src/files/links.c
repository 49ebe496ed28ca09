#include "files/links.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "files/build_limits.h"
#include "files/path.h"

enum {
    /* Linux gives up after as many. */
    MAX_HOPS = 40,
    /* Chains multiply the work, so the names followed for all links together are bounded. */
    MAX_STEPS = 20 * BUILD_MAX_ENTRIES,
};

enum course {
    COURSE_INSIDE,
    COURSE_OUTSIDE,
    COURSE_NOWHERE,
};

struct trail {
    const struct index *index;
    struct buffer place; /* the path reached so far, which passes through no link */
    int hops;
    size_t steps;
};

static void trail_go_up(struct trail *trail)
{
    const char *slash = memrchr(trail->place.data, '/', trail->place.length);
    buffer_truncate(&trail->place, slash == NULL ? 0 : (size_t)(slash - trail->place.data));
}

static enum course trail_follow(struct trail *trail, const struct entry *link);

/* A name that the build lacks counts as a folder, since the game may make one there. */
static enum course trail_step(struct trail *trail, const char *name, size_t length)
{
    if (++trail->steps > MAX_STEPS)
        return COURSE_NOWHERE;
    if (length == 0 || (length == 1 && name[0] == '.'))
        return COURSE_INSIDE;
    if (length == 2 && text_starts_with(name, "..")) {
        if (trail->place.length == 0)
            return COURSE_OUTSIDE;
        trail_go_up(trail);
        return COURSE_INSIDE;
    }

    if (trail->place.length > 0)
        buffer_append_char(&trail->place, '/');
    buffer_append(&trail->place, name, length);
    const struct entry *entry = index_find(trail->index, trail->place.data, trail->place.length);
    return entry == NULL || entry->target == NULL ? COURSE_INSIDE : trail_follow(trail, entry);
}

/* Moves from the link itself to where it leads. */
static enum course trail_follow(struct trail *trail, const struct entry *link)
{
    if (++trail->hops > MAX_HOPS)
        return COURSE_NOWHERE;
    if (link->target[0] == '/')
        return COURSE_OUTSIDE;

    trail_go_up(trail);
    for (const char *name = link->target;;) {
        size_t length = strcspn(name, "/");
        enum course course = trail_step(trail, name, length);
        if (course != COURSE_INSIDE || name[length] == '\0')
            return course;
        name += length + 1;
    }
}

static bool link_escapes(struct trail *trail, const struct entry *entry)
{
    if (entry->kind != ENTRY_LINK)
        return false;
    buffer_truncate(&trail->place, 0);
    buffer_append_text(&trail->place, entry->path);
    trail->hops = 0;
    return trail_follow(trail, entry) == COURSE_OUTSIDE;
}

static bool trail_end(struct trail *trail, struct error *err)
{
    buffer_fini(&trail->place);
    if (trail->steps > MAX_STEPS)
        return error_limit(err, "the build's links lead through more than the limit of %d names",
                           MAX_STEPS);
    return true;
}

bool links_mark_outer(struct index *index, struct error *err)
{
    struct trail trail = {.index = index};
    for (size_t i = 0; i < index->entry_count; i++) {
        if (link_escapes(&trail, &index->entries[i]))
            index->entries[i].kind = ENTRY_OUTER_LINK;
    }
    return trail_end(&trail, err);
}

bool links_check(const struct index *index, struct error *err)
{
    struct trail trail = {.index = index};
    for (size_t i = 0; i < index->entry_count; i++) {
        const struct entry *link = &index->entries[i];
        if (link_escapes(&trail, link)) {
            buffer_fini(&trail.place);
            return error_set(err, "the link %s leads to %s, outside the build's folder",
                             path_text(link->path).text, path_text(link->target).text);
        }
    }
    return trail_end(&trail, err);
}

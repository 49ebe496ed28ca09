#include "keeper/command/missing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/tree.h"

enum {
    MAX_FILES_SEEN = 50000,
    MAX_DEPTH = 6,
};

/* From worst to best. */
enum likeness {
    LIKE_NOTHING,
    LIKE_BUT_EXTENSION,
    LIKE_BUT_FOLDER,
    LIKE_BUT_CASE,
    LIKE_BUT_DOT,
};

struct search {
    struct arena *arena;
    const char *name;
    const char *relative; /* the name, without "./" or "/" in front */
    size_t files_seen;
    enum likeness likeness;
    const char *best;
    struct suggestion spelling;
};

static enum likeness likeness_of(const struct search *search, const char *file)
{
    if (text_equal(file, search->relative))
        return search->name[0] == '/' ? LIKE_BUT_DOT : LIKE_NOTHING;
    if (strcasecmp(file, search->relative) == 0)
        return LIKE_BUT_CASE;
    const char *wanted = basename(search->relative);
    if (strcasecmp(basename(file), wanted) == 0)
        return LIKE_BUT_FOLDER;
    if (strncasecmp(basename(file), wanted, strlen(wanted)) == 0 &&
        basename(file)[strlen(wanted)] == '.')
        return LIKE_BUT_EXTENSION;
    return LIKE_NOTHING;
}

/* `folder` is "" or ends in a slash. */
static void search_build(struct search *search, const char *folder, int depth)
{
    auto_closedir DIR *listing = folder_list(AT_FDCWD, folder[0] == '\0' ? "." : folder);
    for (struct dirent *entry; listing != NULL && (entry = folder_next(listing)) != NULL;) {
        if (search->files_seen++ >= MAX_FILES_SEEN)
            return;
        bool is_folder = entry->d_type == DT_DIR;
        const char *file =
            arena_format(search->arena, "%s%s%s", folder, entry->d_name, is_folder ? "/" : "");
        if (is_folder) {
            if (depth < MAX_DEPTH)
                search_build(search, file, depth + 1);
        } else if (likeness_of(search, file) > search->likeness) {
            search->likeness = likeness_of(search, file);
            search->best = file;
        } else if (!text_equal(file, search->relative)) {
            suggestion_offer(&search->spelling, file);
        }
    }
}

static const char *guess_in_build(struct arena *arena, const char *name)
{
    struct search search = {.arena = arena, .name = name, .relative = name};
    search.relative += text_starts_with(name, "./") ? strlen("./") : strspn(name, "/");
    search.spelling.word = search.relative;
    search_build(&search, "", 0);

    switch (search.likeness) {
    case LIKE_NOTHING:
        search.best = search.spelling.best;
        break;
    case LIKE_BUT_EXTENSION:
        if (text_ends_with(search.best, ".exe"))
            return arena_format(arena, "; the build has `./%s`, which is for Windows", search.best);
        break;
    case LIKE_BUT_FOLDER:
        break;
    case LIKE_BUT_CASE:
        return arena_format(arena, "; did you mean `./%s`? Letter case matters on Linux",
                            search.best);
    case LIKE_BUT_DOT:
        return arena_format(arena, "; did you mean `./%s`? A path in the build starts with ./",
                            search.best);
    }
    return search.best == NULL ? NULL : arena_format(arena, "; did you mean `./%s`?", search.best);
}

static const char *guess_on_path(struct arena *arena, const char *name, const char *path)
{
    struct suggestion spelling = {.word = basename(name)};
    const char *closed = NULL;
    char *rest = arena_string(arena, path);
    for (const char *folder; (folder = strsep(&rest, ":")) != NULL;) {
        auto_closedir DIR *listing = opendir(folder);
        if (listing == NULL && errno == EACCES && closed == NULL)
            closed = folder;
        for (struct dirent *entry; listing != NULL && (entry = folder_next(listing)) != NULL;)
            suggestion_offer(&spelling, arena_string(arena, entry->d_name));
    }

    bool is_bare = strchr(name, '/') == NULL;
    if (spelling.best != NULL && spelling.distance <= (is_bare ? 1 : 0) &&
        !text_equal(spelling.best, name))
        return arena_format(arena, "; did you mean `%s`?", spelling.best);
    if (is_bare && closed != NULL)
        return arena_format(arena, "; %s is on PATH, but closed to the game's user", closed);
    return "";
}

bool missing_explain(const char *name, const char *path, struct error *err)
{
    auto_arena struct arena arena = {0};
    char target[ERROR_MESSAGE_BYTES / 2] = "";
    if (readlink(name, target, sizeof(target) - 1) > 0)
        return error_set(err, "the command `%s` is a link to `%s`, which was not found", name,
                         target);

    const char *where = "in the build or on PATH";
    if (strchr(name, '/') != NULL)
        where = name[0] == '/' ? "on this machine" : "in the build";
    const char *guess = guess_in_build(&arena, name);
    return error_set(err, "the command `%s` was not found %s%s", name, where,
                     guess == NULL ? guess_on_path(&arena, name, path) : guess);
}

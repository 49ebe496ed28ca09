#include "client/build_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "files/index_format.h"

enum {
    ABANDONED_AFTER_MS = DAY_MS,
};

struct cache_name cache_name(const char *build, const char *suffix)
{
    struct cache_name name;
    snprintf(name.text, sizeof(name.text), "%.*s%s", BUILD_ID_LENGTH, build, suffix);
    return name;
}

bool cache_read_index(int cache_fd, const char *build, struct index *index, struct error *err)
{
    auto_buffer struct buffer encoded = {0};
    return file_read(&encoded, cache_fd, cache_name(build, CACHE_INDEX).text,
                     INDEX_MAX_ENCODED_BYTES, err) &&
           index_decode(index, build, &encoded, err);
}

static void donors_offer(struct cache_donors *donors, const struct cache_donor *donor)
{
    size_t place = 0;
    while (place < donors->count && donors->items[place].fetched_ns > donor->fetched_ns)
        place++;
    if (place == CACHE_MAX_DONORS)
        return;
    donors->count = MIN(donors->count + 1, CACHE_MAX_DONORS);
    memmove(donors->items + place + 1, donors->items + place,
            (donors->count - place - 1) * sizeof(*donor));
    donors->items[place] = *donor;
}

void cache_list_donors(int cache_fd, struct cache_donors *donors)
{
    donors->count = 0;
    auto_closedir DIR *listing = folder_list(cache_fd, ".");
    for (struct dirent *item; listing != NULL && (item = folder_next(listing)) != NULL;) {
        struct stat st;
        if (!build_id_is_valid(item->d_name) ||
            fstatat(cache_fd, cache_name(item->d_name, CACHE_INDEX).text, &st, 0) < 0)
            continue;
        struct cache_donor donor = {
            .build = cache_name(item->d_name, ""),
            .fetched_ns = st.st_mtim.tv_sec * INT64_C(1000000000) + st.st_mtim.tv_nsec,
        };
        donors_offer(donors, &donor);
    }
}

static bool is_leftover(int cache_fd, const char *name)
{
    struct cache_name build = cache_name(name, "");
    if (!build_id_is_valid(build.text) || name[BUILD_ID_LENGTH] == '\0')
        return false;
    if (text_equal(name + BUILD_ID_LENGTH, CACHE_INDEX) &&
        faccessat(cache_fd, build.text, F_OK, 0) == 0)
        return false;
    struct stat st;
    return fstatat(cache_fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
           clock_wall_ms() - st.st_mtim.tv_sec * SECOND_MS > ABANDONED_AFTER_MS;
}

void cache_sweep(int cache_fd)
{
    auto_closedir DIR *listing = folder_list(cache_fd, ".");
    for (struct dirent *item; listing != NULL && (item = folder_next(listing)) != NULL;) {
        struct error err;
        if (is_leftover(cache_fd, item->d_name) && !tree_remove(cache_fd, item->d_name, &err))
            log_warning("tidy the cache of builds: %s", err.message);
    }
}

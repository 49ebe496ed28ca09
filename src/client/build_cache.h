/* A cluster's folder of builds. Calls block.
 *
 *   BUILD/           a whole build
 *   BUILD.index      its index, which tells a later fetch what chunks it can copy from there
 *   BUILD.partial/   a build that is being fetched
 */
#pragma once

#include "files/index.h"
#include "model/names.h"

#define CACHE_INDEX ".index"
#define CACHE_PARTIAL ".partial"

enum {
    /* A chunk that none of the latest builds has is unlikely to be in an older one. */
    CACHE_MAX_DONORS = 16,
};

struct cache_name {
    char text[BUILD_ID_LENGTH + sizeof(CACHE_PARTIAL)];
};

struct cache_name cache_name(const char *build, const char *suffix);

/* `index` needs index_fini either way. */
bool cache_read_index(int cache_fd, const char *build, struct index *index, struct error *err);

struct cache_donors {
    struct cache_donor {
        struct cache_name build;
        int64_t fetched_ns;
    } items[CACHE_MAX_DONORS];
    size_t count;
};

/* The whole builds that were fetched last, newest first. */
void cache_list_donors(int cache_fd, struct cache_donors *donors);

/* Removes fetches that were abandoned over a day ago, and indexes of builds that are gone. */
void cache_sweep(int cache_fd);

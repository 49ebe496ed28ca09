/* Brings a build from the matcher into a cluster's cache, moving only the chunks that it lacks. */
#pragma once

#include <stdbool.h>

#include "client/client.h"

/* Blocks until "CACHE_DIR/BUILD" is the whole unpacked build, checked against its hashes and safe
 * from a power cut. That folder never exists half-written, so if it exists there is no need to
 * call this. Everything else in `cache_dir` is this function's own. One call at a time for each
 * cache. After a failure, a later call goes on from what was already fetched. */
bool build_fetch(struct client *client, const char *cache_dir, const char *build,
                 struct error *err);

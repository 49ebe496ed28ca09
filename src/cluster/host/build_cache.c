#include "cluster/host/build_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "base/tree.h"
#include "client/build_fetch.h"
#include "model/names.h"
#include "net/handle.h"
#include "net/worker.h"

enum {
    /* The pauses double, and add up to 12.7 s: enough for a matcher to restart. */
    FETCH_ATTEMPTS = 8,
    FIRST_PAUSE_MS = 100,
};

struct build_cache {
    uv_loop_t *loop;
    const struct cluster_options *cluster;
    char *path;
    struct worker *worker;
    struct table fetches;
};

struct fetch {
    struct table_node node;
    struct build_cache *cache;
    char build[BUILD_ID_LENGTH + 1];
    struct list waiters;
    size_t attempt_count;
    uv_timer_t *pause;
};

struct attempt {
    struct job job;
    struct fetch *fetch; /* for the loop only */
    char *url;
    char *token;
    char *cache_path;
    char *build;

    bool has_succeeded;
    struct error err;
};

struct build_cache *build_cache_new(uv_loop_t *loop, const struct cluster_options *cluster,
                                    const char *data_path, struct error *err)
{
    auto_free char *path = string_format("%s/builds", data_path);
    auto_close int fd = folder_open_or_make(AT_FDCWD, path, 0700, err);
    if (fd < 0)
        return NULL;

    struct build_cache *cache = memory_new(sizeof(*cache));
    cache->loop = loop;
    cache->cluster = cluster;
    cache->path = take_pointer(&path);
    cache->worker = worker_new(loop);
    return cache;
}

static void fetch_free(struct fetch *fetch)
{
    assert(fetch->waiters.count == 0);
    table_remove(&fetch->cache->fetches, &fetch->node);
    handle_close(fetch->pause);
    free(fetch);
}

void build_cache_close(struct build_cache *cache)
{
    worker_close(cache->worker);
    table_each (struct fetch, fetch, &cache->fetches, node)
        fetch_free(fetch);
    free(cache->path);
    free(cache);
}

char *build_cache_path(const struct build_cache *cache, const char *build)
{
    return string_format("%s/%s", cache->path, build);
}

bool build_cache_has(const struct build_cache *cache, const char *build)
{
    auto_free char *path = build_cache_path(cache, build);
    return access(path, F_OK) == 0;
}

static void attempt_run(struct job *job, const atomic_bool *cancelled)
{
    struct attempt *attempt = container_of(job, struct attempt, job);
    struct client *client = client_new(attempt->url, attempt->token, cancelled);
    attempt->has_succeeded =
        build_fetch(client, attempt->cache_path, attempt->build, &attempt->err);
    client_free(client);
}

static void attempt_free(struct job *job)
{
    struct attempt *attempt = container_of(job, struct attempt, job);
    free(attempt->url);
    free(attempt->token);
    free(attempt->cache_path);
    free(attempt->build);
    free(attempt);
}

static void attempt_start(uv_timer_t *pause);

static void attempt_done(struct job *job)
{
    struct attempt *attempt = container_of(job, struct attempt, job);
    struct fetch *fetch = attempt->fetch;
    if (!attempt->has_succeeded) {
        if (fetch->waiters.count > 0 && fetch->attempt_count < FETCH_ATTEMPTS &&
            !error_is_disk_full(&attempt->err)) {
            uint64_t pause_ms = (uint64_t)FIRST_PAUSE_MS << (fetch->attempt_count - 1);
            uv_timer_start(fetch->pause, attempt_start, pause_ms, 0);
            return;
        }
        error_write_context(&attempt->err, "the cluster could not fetch the build");
    }
    list_each (struct build_waiter, waiter, &fetch->waiters, node) {
        list_remove(&waiter->node);
        waiter->on_fetched(waiter, attempt->has_succeeded ? NULL : &attempt->err);
    }
    fetch_free(fetch);
}

static const struct job_type attempt_job = {attempt_run, attempt_done, attempt_free};

static void attempt_start(uv_timer_t *pause)
{
    struct fetch *fetch = pause->data;
    const struct cluster_options *cluster = fetch->cache->cluster;
    struct attempt *attempt = memory_new(sizeof(*attempt));
    attempt->fetch = fetch;
    attempt->url =
        string_copy(cluster->matcher_urls[fetch->attempt_count++ % cluster->matcher_url_count]);
    attempt->token = string_copy(cluster->token);
    attempt->cache_path = string_copy(fetch->cache->path);
    attempt->build = string_copy(fetch->build);
    worker_submit_take(fetch->cache->worker, &attempt->job, &attempt_job);
}

void build_cache_fetch(struct build_cache *cache, const char *build, struct build_waiter *waiter)
{
    struct fetch *fetch = table_find_text(&cache->fetches, build, struct fetch, node);
    if (fetch == NULL) {
        fetch = memory_new(sizeof(*fetch));
        fetch->cache = cache;
        fetch->pause = timer_new(cache->loop, fetch);
        text_copy(fetch->build, sizeof(fetch->build), build);
        table_add_text(&cache->fetches, &fetch->node, fetch->build);
        attempt_start(fetch->pause);
    }
    list_append(&fetch->waiters, &waiter->node);
}

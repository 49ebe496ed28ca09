/* Calls on Kubernetes' API server. */
#pragma once

#include "base/json_reader.h"
#include "cluster/kubernetes/access.h"

struct api {
    uv_loop_t *loop;
    struct access access;
    struct fetcher *fetcher;
};

/* Needs api_fini either way. */
bool api_init(struct api *api, uv_loop_t *loop, const char *kubeconfig_path, struct error *err);
/* No call is under way. */
void api_fini(struct api *api);

enum api_verb {
    API_GET,
    API_CREATE,
    API_MERGE, /* changes the members that the body has */
    API_APPLY, /* makes the object or replaces it */
    API_DELETE,
};

struct api_reply {
    int status;          /* 0 if none came */
    json_t *body;        /* or NULL */
    const char *trouble; /* NULL for a success; else a sentence */
    /* Where the same call may do better later: how long to wait, which grows with each such reply
     * in a row. Else 0. */
    int64_t pause_ms;
};

/* One call after another. Set the first two members, and zero the rest. */
struct api_call {
    struct api *api;
    /* The reply lasts until this returns. It may start the next call, or free this one. */
    void (*on_reply)(struct api_call *call, const struct api_reply *reply);
    /* For api_stream. It must start and cancel no call. */
    void (*on_piece)(struct api_call *call, const char *bytes, size_t length);
    struct fetch *fetch; /* while one is under way */
    unsigned failure_count;
};

/* `path` is already escaped, and `body` may be NULL. */
void api_start(struct api_call *call, enum api_verb verb, const char *path, const json_t *body);
/* A GET whose body goes to `on_piece`, for up to `timeout_ms`. */
void api_stream(struct api_call *call, const char *path, int64_t timeout_ms);
/* Its `on_reply` does not run. Does nothing if none is under way. */
void api_cancel(struct api_call *call);

/* How long to wait after a failure that follows `failure_count` others. It has a random part. */
int64_t api_pause_ms(unsigned failure_count, int64_t retry_after_ms);

#include "matcher/matcher.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "files/oci/helper_layer.h"
#include "matcher/api/api.h"
#include "matcher/auth/recovery.h"
#include "matcher/auth/tokens.h"
#include "matcher/collector/collector.h"
#include "matcher/compat/agones/agones.h"
#include "matcher/domain/certificates.h"
#include "matcher/events/feeds.h"
#include "matcher/events/machines_hook.h"
#include "matcher/leader/candidacy.h"
#include "matcher/leader/standby.h"
#include "matcher/own_folder.h"
#include "net/grpc/grpc_server.h"
#include "net/tls/tls_server.h"

enum {
    GRPC_MAX_CONNECTIONS = 512,
    GRPC_HELD_MAX_BYTES = 64 * 1024 * 1024,
    GRPC_IDLE_MS = 30 * MINUTE_MS,
};

struct matcher {
    int data_fd;
    int lock_fd;
    struct tls_server *tls;
    struct geoip *geoip;
    struct blobs *blobs;
    struct helper_layer helper;
    struct driver *driver;
    struct standby *standby; /* NULL unless it may forward to another matcher */
    char leader[LEADER_ADDRESS_BYTES];
    struct links *links;
    struct edges *edges;
    struct certificates *certificates; /* or NULL */
    struct transfers *transfers;
    struct collector *collector;
    struct fetcher *fetcher;
    struct key_sets *key_sets;
    struct recovery *recovery;
    struct rulings rulings;
    struct feeds *feeds;
    struct webhook_key machines_key;
    struct machines_hook *machines_hook;
    struct api *api;
    struct http_server *server;
    struct grpc_server *grpc; /* NULL while there has been no caller */
    int closing_count;        /* parts that have yet to finish */
};

static void on_loaded(struct core *core, void *context)
{
    const struct matcher *matcher = context;
    struct error err;
    if (!tokens_bootstrap(core, matcher->data_fd, ADMIN_TOKEN_FILE_NAME,
                          tls_server_pin(matcher->tls), &err))
        log_error("make the admin token: %s", err.message);
    if (matcher->api != NULL)
        api_loaded(matcher->api);
    if (matcher->feeds != NULL)
        feeds_loaded(matcher->feeds);
    collector_loaded(matcher->collector);
    if (matcher->edges != NULL)
        edges_loaded(matcher->edges);
}

/* Orders first: a game hears of its room no later than the caller who asked for it. */
static void on_committed(const struct batch *batch, void *context)
{
    struct matcher *matcher = context;
    links_send(matcher->links, batch);
    if (matcher->edges != NULL)
        edges_committed(matcher->edges, batch);
    if (matcher->api != NULL)
        api_committed(matcher->api, batch);
    if (matcher->feeds != NULL)
        feeds_committed(matcher->feeds, batch);
    collector_committed(matcher->collector, batch);
}

static void on_failed(const struct error *why, void *context)
{
    struct matcher *matcher = context;
    links_close_all(matcher->links);
    if (matcher->edges != NULL)
        edges_failed(matcher->edges);
    if (matcher->api != NULL)
        api_failed(matcher->api, why);
}

static void on_grpc_call(struct grpc_call *call, void *context)
{
    const struct matcher *matcher = context;
    driver_check_lease(matcher->driver);
    agones_serve_grpc(matcher->api, call);
}

static void serve_grpc_here(struct stream *stream, void *context)
{
    struct matcher *matcher = context;
    struct grpc_options options = {on_grpc_call,         matcher,
                                   GRPC_MAX_CONNECTIONS, AGONES_GRPC_MAX_REQUEST_BYTES,
                                   GRPC_IDLE_MS,         .max_held_bytes = GRPC_HELD_MAX_BYTES};
    matcher->grpc = matcher->grpc ?: grpc_server_new(&options);
    grpc_server_take(matcher->grpc, stream);
}

static void close_grpc(struct matcher *matcher)
{
    if (matcher->grpc != NULL)
        grpc_server_close(take_pointer(&matcher->grpc));
}

static void on_standing(const struct standing *standing, void *context)
{
    struct matcher *matcher = context;
    text_copy(matcher->leader, sizeof(matcher->leader), standing == NULL ? "" : standing->leader);
    if (matcher->standby != NULL)
        standby_follow(matcher->standby, standing);
    /* Its callers dial again, and are then relayed. */
    if (standing != NULL && !standing->is_leader)
        close_grpc(matcher);
}

static void serve_here(struct http_request *request, void *context)
{
    const struct matcher *matcher = context;
    if (*matcher->leader != '\0' && text_equal(http_path(request), "/healthz"))
        http_add_header(request, "Lodge-Leader", matcher->leader);
    api_serve(matcher->api, request);
}

static bool open_keys(struct matcher *matcher, const struct matcher_options *options,
                      struct error *err)
{
    struct tls_server_options tls = {
        matcher->data_fd,      MATCHER_KEY_FILE_NAME,      options->tls_certificate_path,
        options->tls_key_path, options->allocator_ca_path, .serves_http2 = true};
    matcher->tls = tls_server_new(&tls, err);
    if (matcher->tls == NULL)
        return false;

    if (options->machines_hook_url != NULL &&
        !webhook_key_load(&matcher->machines_key, matcher->data_fd, MACHINES_SECRET_FILE_NAME, err))
        return error_wrap(err, "the data folder %s", options->data_dir);

    return true;
}

static bool start_driver(struct matcher *matcher, uv_loop_t *loop, struct store *store,
                         const struct matcher_options *options, struct error *err)
{
    struct driver_hooks hooks = {on_loaded, on_committed, on_failed, on_standing, matcher};
    matcher->driver = driver_new_take(loop, store, options->lost_after_ms, &hooks, err);
    return matcher->driver != NULL;
}

static bool open_sqlite(struct matcher *matcher, uv_loop_t *loop, const char *path,
                        const struct matcher_options *options, struct error *err)
{
    struct database *writer =
        open_keys(matcher, options, err) ? database_open_writer(path, err) : NULL;
    return writer != NULL &&
           start_driver(matcher, loop, store_new_take(loop, writer, path, ""), options, err);
}

static bool open_postgres(struct matcher *matcher, uv_loop_t *loop,
                          const struct matcher_options *options, struct error *err)
{
    struct candidacy candidacy;
    if (!candidacy_open(&candidacy, options, matcher_port(matcher), matcher->data_fd,
                        matcher->blobs, err) ||
        !open_keys(matcher, options, err)) {
        database_free(candidacy.writer);
        return false;
    }
    /* No other matcher would know the token of a cluster in this process. */
    struct standby_options standby = {tls_server_pin(matcher->tls), candidacy.secret, serve_here,
                                      serve_grpc_here, matcher};
    if (options->own_cluster_token == NULL)
        matcher->standby = standby_new(loop, &standby);
    struct store *store =
        store_new_take(loop, candidacy.writer, options->store_url, candidacy.address);
    return start_driver(matcher, loop, store, options, err);
}

static bool open_data(struct matcher *matcher, uv_loop_t *loop,
                      const struct matcher_options *options, struct error *err)
{
    if (!own_folder_lock(options->data_dir, &matcher->data_fd, &matcher->lock_fd, err) ||
        !own_folder_check_store(matcher->data_fd, options->store_url != NULL, err))
        return false;
    auto_free char *data_path = realpath(options->data_dir, NULL);
    if (data_path == NULL)
        return error_errno(err, "find the data folder %s", options->data_dir);

    auto_free char *blobs_path = string_format("%s/" BLOBS_FOLDER_NAME, data_path);
    matcher->blobs = blobs_open(options->blobs_location, blobs_path, err);
    if (matcher->blobs == NULL)
        return error_wrap(err, "the blobs");

    auto_free char *store_path = string_format("%s/" STORE_FILE_NAME, data_path);
    return options->store_url == NULL ? open_sqlite(matcher, loop, store_path, options, err)
                                      : open_postgres(matcher, loop, options, err);
}

static bool open_geoip(struct matcher *matcher, const char *path, struct error *err)
{
    return path == NULL || (matcher->geoip = geoip_new(path, err)) != NULL ||
           error_wrap(err, "--geoip");
}

static void matcher_free(struct matcher *matcher)
{
    standby_close(matcher->standby);
    if (matcher->driver != NULL) {
        rulings_fini(&matcher->rulings);
        key_sets_free(matcher->key_sets);
        fetcher_free(matcher->fetcher);
        links_free(matcher->links);
        driver_free(matcher->driver);
    }
    if (matcher->blobs != NULL)
        blobs_free(matcher->blobs);
    helper_layer_fini(&matcher->helper);
    certificates_free(matcher->certificates);
    geoip_free(matcher->geoip);
    tls_server_free(matcher->tls);
    fd_close(&matcher->lock_fd);
    fd_close(&matcher->data_fd);
    free(matcher);
}

static void on_request(struct http_request *request, void *context)
{
    struct matcher *matcher = context;
    driver_check_lease(matcher->driver);
    if (matcher->standby == NULL || !standby_take(matcher->standby, request))
        serve_here(request, matcher);
}

static void on_http2(struct stream *stream, const struct peer *peer, void *context)
{
    struct matcher *matcher = context;
    if (matcher->standby == NULL || !standby_take_http2(matcher->standby, stream, peer))
        serve_grpc_here(stream, matcher);
}

static struct cipher *open_cipher(void *context)
{
    const struct matcher *matcher = context;
    return tls_server_open(matcher->tls);
}

struct matcher *matcher_new(uv_loop_t *loop, const struct matcher_options *options,
                            struct error *err)
{
    struct matcher *matcher = memory_new(sizeof(*matcher));
    *matcher = (struct matcher){.data_fd = -1, .lock_fd = -1};

    /* Listening comes first, so that a port that is taken leaves no new store behind. */
    struct http_options http = {.handler = on_request,
                                .open_cipher = open_cipher,
                                .on_http2 = on_http2,
                                .context = matcher};
    matcher->server = http_server_new(loop, &http);
    if (!http_server_listen(matcher->server, options->listen, err) ||
        !open_geoip(matcher, options->geoip_path, err) || !open_data(matcher, loop, options, err)) {
        http_server_close(matcher->server);
        matcher_free(matcher);
        return NULL;
    }

    /* Without it, Pods get the helper from an init container. */
    struct error ignored;
    bool has_helper = helper_layer_open(&matcher->helper, &ignored);
    matcher->links =
        links_new(matcher->driver, has_helper ? matcher->helper.blob.digest.text : NULL);
    matcher->edges = edges_new(loop, matcher->driver);
    struct certificates_parts parts = {loop, matcher->driver, matcher->edges, matcher->tls,
                                       options->data_dir};
    if (options->domain.name != NULL)
        matcher->certificates = certificates_new(&parts, &options->domain);
    matcher->transfers = transfers_new(loop, matcher->blobs);
    matcher->collector = collector_new(loop, matcher->driver, matcher->blobs, &options->keeping);
    matcher->fetcher = fetcher_new(loop);
    matcher->key_sets = key_sets_new(matcher->fetcher);
    matcher->recovery =
        recovery_new(loop, matcher->driver, matcher->data_fd, tls_server_pin(matcher->tls));
    matcher->feeds = feeds_new(loop, matcher->driver, matcher->fetcher);
    struct machines_hook_options machines = {options->machines_hook_url, options->machines_hold_ms,
                                             matcher->machines_key};
    if (machines.url != NULL)
        matcher->machines_hook =
            machines_hook_new(loop, matcher->driver, matcher->fetcher, &machines);
    matcher->api = api_new(&(struct api_parts){
        .loop = loop,
        .driver = matcher->driver,
        .links = matcher->links,
        .edges = matcher->edges,
        .certificates = matcher->certificates,
        .blobs = matcher->blobs,
        .helper = &matcher->helper,
        .transfers = matcher->transfers,
        .fetcher = matcher->fetcher,
        .key_sets = matcher->key_sets,
        .rulings = &matcher->rulings,
        .pin = tls_server_pin(matcher->tls),
        .geoip = matcher->geoip,
        .trusted_proxies = options->trusted_proxies,
        .own_cluster_token = options->own_cluster_token,
    });
    return matcher;
}

uint16_t matcher_port(const struct matcher *matcher)
{
    return http_server_port(matcher->server);
}

void matcher_wind_down(struct matcher *matcher)
{
    struct core *core = driver_core(matcher->driver);
    if (core != NULL)
        core_wind_down(core, clock_now(), links_own(matcher->links));
}

static void on_driver_idle(void *context)
{
    matcher_free(context);
}

/* The driver goes last, since calls that are still under way may yet hand the core an input. */
static void on_part_closed(void *context)
{
    struct matcher *matcher = context;
    if (--matcher->closing_count > 0)
        return;
    api_free(take_pointer(&matcher->api));
    edges_close(take_pointer(&matcher->edges));
    driver_finish(matcher->driver, on_driver_idle, matcher);
}

void matcher_close(struct matcher *matcher)
{
    matcher->closing_count = 4 + (matcher->certificates != NULL);
    http_server_close(matcher->server);
    standby_close(take_pointer(&matcher->standby));
    close_grpc(matcher);
    links_close_all(matcher->links);
    edges_failed(matcher->edges);
    if (matcher->certificates != NULL)
        certificates_stop(matcher->certificates, on_part_closed, matcher);
    recovery_close(take_pointer(&matcher->recovery));
    machines_hook_free(take_pointer(&matcher->machines_hook));
    feeds_close(take_pointer(&matcher->feeds), on_part_closed, matcher);
    collector_close(take_pointer(&matcher->collector), on_part_closed, matcher);
    blobs_interrupt(matcher->blobs);
    transfers_close(matcher->transfers, on_part_closed, matcher);
    api_finish(matcher->api, on_part_closed, matcher);
}

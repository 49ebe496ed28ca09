#include "unit/files/transfer_server.h"

#include <limits.h>

#include "base/text.h"
#include "unit/files/fixture.h"

static void on_imported(struct http_request *request, const struct imported_build *imported,
                        void *context)
{
    if (request != NULL)
        http_reply(request, 200, "text/plain", imported->build, strlen(imported->build));
}

static void on_request(struct http_request *request, void *context)
{
    struct transfer_server *server = context;
    const char *path = http_path(request);
    const char *build = strrchr(path, '/') + 1;
    if (text_equal(path, "/archive"))
        transfer_import_archive(server->transfers, request, on_imported, NULL);
    else if (text_equal(http_method(request), "GET"))
        transfer_get_build(server->transfers, request, build);
    else if (text_equal(http_method(request), "PUT"))
        transfer_put_build(server->transfers, request, build);
    else if (text_equal(path, "/v1/chunks/missing"))
        transfer_list_missing(server->transfers, request);
    else if (server->batches_left-- <= 0)
        http_abort(request);
    else if (text_equal(path, "/v1/chunks"))
        transfer_put_chunks(server->transfers, request);
    else
        transfer_get_chunks(server->transfers, request);
}

static void on_closed(void *context)
{
    struct transfer_server *server = context;
    blobs_free(take_pointer(&server->blobs));
}

static void on_stop(uv_async_t *stop)
{
    struct transfer_server *server = container_of(stop, struct transfer_server, stop);
    http_server_close(server->http);
    transfers_close(server->transfers, on_closed, server);
    uv_close((uv_handle_t *)stop, NULL);
}

static void *run_loop(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

struct transfer_server *transfer_server_new(void)
{
    struct error err;
    struct transfer_server *server = memory_new(sizeof(*server));
    server->batches_left = INT_MAX;
    server->blobs = blobs_new("blobs", &err);
    assert_succeeds(server->blobs != NULL);

    uv_loop_init(&server->loop);
    uv_async_init(&server->loop, &server->stop, on_stop);
    server->transfers = transfers_new(&server->loop, server->blobs);
    server->http = http_server_new(&server->loop, &(struct http_options){on_request, server});
    assert_succeeds(http_server_listen(server->http, "127.0.0.1:0", &err));
    server->url = string_format("http://127.0.0.1:%d", http_server_port(server->http));
    server->client = client_new(server->url, "token", NULL);
    assert_int_equal(pthread_create(&server->thread, NULL, run_loop, &server->loop), 0);
    return server;
}

void transfer_server_free(struct transfer_server *server)
{
    client_free(server->client);
    free(server->url);
    uv_async_send(&server->stop);
    pthread_join(server->thread, NULL);
    assert_null(server->blobs);
    assert_int_equal(uv_loop_close(&server->loop), 0);
    free(server);
}

int transfer_server_start(void **state)
{
    void *scratch;
    assert_int_equal(scratch_enter(&scratch), 0);
    struct transfer_server *server = transfer_server_new();
    server->scratch = scratch;
    *state = server;
    return 0;
}

int transfer_server_stop(void **state)
{
    struct transfer_server *server = *state;
    void *scratch = server->scratch;
    transfer_server_free(server);
    return scratch_leave(&scratch);
}

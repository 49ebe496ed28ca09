/* What the end-to-end tests of the hooks cannot reach. */
#include "client/fetcher.h"

#include <fcntl.h>

#include "base/clock.h"
#include "client/client.h"
#include "net/http_server.h"
#include "unit/test.h"

enum {
    LANE_CAPACITY = LANE_MAX_RUNNING + LANE_MAX_WAITING,
};

struct result {
    int count;
    int status;
    struct error err;
};

static void answer(struct http_request *request, void *context)
{
    http_reply(request, 204, NULL, NULL, 0);
}

static void note(const struct fetch_reply *reply, const struct error *err, void *context)
{
    struct result *result = context;
    result->count++;
    if (reply == NULL)
        result->err = *err;
    else
        result->status = reply->status;
}

static void a_full_lane_refuses_one_more_and_serves_the_rest(void **state)
{
    uv_loop_t loop;
    struct error err;
    uv_loop_init(&loop);
    struct http_server *server = http_server_new(&loop, &(struct http_options){.handler = answer});
    assert_true(http_server_listen(server, "127.0.0.1:0", &err));
    auto_free char *url = string_format("http://127.0.0.1:%u/", http_server_port(server));
    struct fetch_request request = {.lane = "hook", .url = url, .timeout_ms = MINUTE_MS};

    struct fetcher *fetcher = fetcher_new(&loop);
    struct result admitted = {0};
    struct result refused = {0};
    struct result cancelled = {0};
    fetch_cancel(fetch_start(fetcher, &request, note, &cancelled));
    for (int i = 0; i < LANE_CAPACITY; i++)
        fetch_start(fetcher, &request, note, &admitted);
    fetch_start(fetcher, &request, note, &refused);
    assert_int_equal(refused.count, 0);

    while (admitted.count < LANE_CAPACITY)
        uv_run(&loop, UV_RUN_ONCE);
    assert_int_equal(admitted.status, 204);
    assert_string_equal(admitted.err.message, "");
    assert_int_equal(refused.count, 1);
    assert_non_null(strstr(refused.err.message, "limit of 4096"));
    assert_int_equal(cancelled.count, 0);

    fetcher_free(fetcher);
    http_server_close(server);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
}

/* Those of this process that are connected to that port, and that an exec would close. */
static int count_private_sockets(uint16_t port)
{
    int count = 0;
    for (int fd = 0; fd < FD_SETSIZE; fd++) {
        struct sockaddr_in peer = {0};
        socklen_t length = sizeof(peer);
        if (getpeername(fd, (struct sockaddr *)&peer, &length) == 0 && peer.sin_family == AF_INET &&
            ntohs(peer.sin_port) == port)
            count += (fcntl(fd, F_GETFD) & FD_CLOEXEC) != 0;
    }
    return count;
}

struct blocking_call {
    struct client *client;
    bool is_done;
    bool is_good;
    uv_work_t work;
};

static void call_blocking(uv_work_t *work)
{
    struct blocking_call *call = container_of(work, struct blocking_call, work);
    auto_reply struct client_reply reply = {0};
    struct error err;
    call->is_good = client_call(call->client, &(struct client_request){"GET", "/"}, &reply, &err);
}

static void on_called(uv_work_t *work, int status)
{
    container_of(work, struct blocking_call, work)->is_done = true;
}

static void no_program_that_is_run_inherits_a_kept_connection(void **state)
{
    uv_loop_t loop;
    struct error err;
    uv_loop_init(&loop);
    struct http_server *server = http_server_new(&loop, &(struct http_options){.handler = answer});
    assert_true(http_server_listen(server, "127.0.0.1:0", &err));
    auto_free char *url = string_format("http://127.0.0.1:%u/", http_server_port(server));

    struct fetcher *fetcher = fetcher_new(&loop);
    struct result fetched = {0};
    fetch_start(fetcher,
                &(struct fetch_request){.lane = "hook", .url = url, .timeout_ms = MINUTE_MS}, note,
                &fetched);
    struct blocking_call call = {client_new(url, NULL, NULL)};
    uv_queue_work(&loop, &call.work, call_blocking, on_called);
    while (fetched.count == 0 || !call.is_done)
        uv_run(&loop, UV_RUN_ONCE);
    assert_true(call.is_good);
    assert_int_equal(count_private_sockets(http_server_port(server)), 2);

    client_free(call.client);
    fetcher_free(fetcher);
    http_server_close(server);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_lane_refuses_one_more_and_serves_the_rest),
        cmocka_unit_test(no_program_that_is_run_inherits_a_kept_connection),
    };
    client_global_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

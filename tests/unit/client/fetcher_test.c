/* What the end-to-end tests of the hooks cannot reach. */
#include "client/fetcher.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_lane_refuses_one_more_and_serves_the_rest),
    };
    client_global_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The pauses of a watch whose replies are handed to it. Its loop never turns, so nothing is sent
 * and no time passes. */
#include "cluster/kubernetes/watch.h"

#include "base/clock.h"
#include "quoted.h"

#define ERROR_EVENT(code) "{\"type\": \"ERROR\", \"object\": {\"code\": " #code "}}\n"
#define BOOKMARK \
    "{\"type\": \"BOOKMARK\", \"object\": {\"metadata\": {\"resourceVersion\": \"8\"}}}\n"

enum {
    SHORT_MS = 200,
    LONG_MS = 3 * SECOND_MS,
    ROUNDS_TO_LONG = 6,
};

struct rig {
    uv_loop_t loop;
    struct api api;
    struct watch watch;
};

static void ignore(void *context)
{
}

static int set_up(void **state)
{
    struct rig *rig = *state = memory_new(sizeof(*rig));
    uv_loop_init(&rig->loop);
    rig->api.loop = &rig->loop;
    watch_init(&rig->watch, &rig->api, "/api/v1/nodes", "",
               &(struct watch_events){.on_listed = ignore, .on_trouble = ignore});
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    watch_fini(&rig->watch);
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    uv_loop_close(&rig->loop);
    free(rig);
    return 0;
}

/* Answers a list if one is due, and the watch that follows. Returns the pause after it. */
static uint64_t play_round(struct watch *watch, int status, const char *events)
{
    struct api_call *call = &watch->call;
    auto_json json_t *page = parse_quoted("{'metadata': {'resourceVersion': '7'}}");
    if (watch->version == NULL)
        call->on_reply(call, &(struct api_reply){.status = 200, .body = page});
    call->on_piece(call, events, strlen(events));
    call->on_reply(call, &(struct api_reply){.status = status,
                                             .trouble = status == 200 ? NULL : "refused",
                                             .pause_ms = status >= 500 ? 100 : 0});
    return uv_timer_get_due_in(watch->retry_timer);
}

static void lists_grow_rarer_while_every_watch_fails(void **state)
{
    static const struct {
        int status;
        const char *events;
    } failures[] = {
        {200, ERROR_EVENT(500)},
        {200, ERROR_EVENT(429)},
        {200, ERROR_EVENT(410)},
        {200, "<html>\n"},
        {410, ""},
        {504, ""},
    };
    struct watch *watch = &((struct rig *)*state)->watch;
    for (size_t i = 0; i < ARRAY_LENGTH(failures); i++) {
        uint64_t pauses_ms[ROUNDS_TO_LONG];
        for (size_t round = 0; round < ROUNDS_TO_LONG; round++)
            pauses_ms[round] = play_round(watch, failures[i].status, failures[i].events);
        assert_in_range(pauses_ms[0], 1, SHORT_MS);
        assert_in_range(pauses_ms[ROUNDS_TO_LONG - 1], LONG_MS, 2 * LONG_MS);
        /* A quiet watch that runs its course has worked, so the next failure is a first one. */
        play_round(watch, 200, "");
    }
}

static void one_event_makes_the_pause_short_again(void **state)
{
    struct watch *watch = &((struct rig *)*state)->watch;
    for (size_t round = 0; round < ROUNDS_TO_LONG; round++)
        play_round(watch, 200, ERROR_EVENT(500));
    assert_in_range(play_round(watch, 200, BOOKMARK ERROR_EVENT(410)), 1, SHORT_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(lists_grow_rarer_while_every_watch_fails, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(one_event_makes_the_pause_short_again, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

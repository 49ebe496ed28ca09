/* The limits on what waits in a cluster, and on a hook's requests. */
#include "base/id.h"
#include "client/fetcher.h"
#include "cluster/log_calls.h"
#include "cluster/log_outbox.h"
#include "cluster/saves/outbox.h"
#include "unit/limits/stage.h"

static void note_given_up(const struct id *server, void *given_up)
{
    buffer_append_text(given_up, server->text);
}

static void the_oldest_of_4096_waiting_logs_is_given_up(void **state)
{
    auto_buffer struct buffer given_up = {0};
    struct log_outbox *outbox = log_outbox_new(
        &(struct log_outbox_options){&stage.loop, .on_done = note_given_up, .context = &given_up});
    for (uint64_t i = 0; i <= 4096; i++) {
        assert_int_equal(given_up.length, 0);
        struct id server = id_from_bits(1, i);
        log_outbox_add(outbox, &server);
        stage_settle();
    }
    assert_string_equal(buffer_text(&given_up), id_from_bits(1, 0).text);
    log_outbox_close(outbox);
}

static void note_answered(const struct log_piece *piece, void *answered)
{
    buffer_format(answered, "[%d]", (int)piece->call);
}

static void the_longest_of_4096_waiting_followers_is_answered_early(void **state)
{
    struct data_folder folder = {".", .servers_fd = -1};
    struct server_set servers = {.folder = &folder};
    struct server server = {.id = id_from_bits(1, 1)};
    table_add_text(&servers.by_id, &server.by_id, server.id.text);
    auto_buffer struct buffer answered = {0};
    struct log_calls calls = {&stage.loop, &servers, note_answered, &answered};

    for (uint64_t call = 0; call <= 4096; call++) {
        assert_int_equal(answered.length, 0);
        log_calls_answer(&calls, &(struct log_read){call, server.id, .wait_ms = MINUTE_MS});
    }
    assert_string_equal(buffer_text(&answered), "[0]");
    log_calls_drop(&calls);
    table_remove(&servers.by_id, &server.by_id);
}

static void a_run_keeps_four_unsent_saves(void **state)
{
    struct saved_run run = {.outbox = &(struct outbox){0}, .path = "."};
    for (size_t count = 1; count <= 5; count++) {
        struct parcel_label label = {.form = PARCEL_SAVE, .kind = "checkpoint"};
        run_add_parcel(&run, label)->is_filed = true;
        run_advance(&run);
        assert_int_equal(run.parcels.count, MIN(count, 4));
    }
    assert_int_equal(list_item(run.parcels.last, struct parcel, node)->label.sequence, 5);
    list_each (struct parcel, parcel, &run.parcels, node)
        parcel_remove(parcel);
}

static void expect_no_reply(const struct fetch_reply *reply, const struct error *err, void *context)
{
    fail_msg("a request ended: %s", reply == NULL ? err->message : "it was answered");
}

static void a_hook_has_128_requests_at_once(void **state)
{
    int hook_fd = stage_listen();
    auto_free char *url = string_format("http://127.0.0.1:%u/", socket_port(hook_fd));
    struct fetch_request request = {.lane = "hook", .url = url, .timeout_ms = MINUTE_MS};
    struct fetcher *fetcher = fetcher_new(&stage.loop);
    struct fetch *fetches[128 + 1];
    for (size_t i = 0; i < ARRAY_LENGTH(fetches); i++)
        fetches[i] = fetch_start(fetcher, &request, expect_no_reply, NULL);

    stage_pass(1);
    for (int i = 0; i < 128; i++)
        stage_accept(hook_fd);
    stage_pass(SECOND_MS);
    assert_false(is_readable(hook_fd));
    fetch_cancel(take_pointer(&fetches[0]));
    stage_pass(1);
    stage_accept(hook_fd);

    for (size_t i = 0; i < ARRAY_LENGTH(fetches); i++)
        fetch_cancel(fetches[i]);
    fetcher_free(fetcher);
}

#define cluster_test(name) cmocka_unit_test_setup_teardown(name, stage_set_up, stage_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(the_oldest_of_4096_waiting_logs_is_given_up),
        cluster_test(the_longest_of_4096_waiting_followers_is_answered_early),
        cluster_test(a_run_keeps_four_unsent_saves),
        cluster_test(a_hook_has_128_requests_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The limits on what waits in a cluster, and on a hook's requests. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/id.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/units.h"
#include "client/fetcher.h"
#include "cluster/images/image_jobs.h"
#include "cluster/images/making.h"
#include "cluster/kubernetes/pod.h"
#include "cluster/log_calls.h"
#include "cluster/log_outbox.h"
#include "cluster/provider.h"
#include "cluster/saves/outbox.h"
#include "net/handle.h"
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

static void kubernetes_has_16_calls_at_once(void **state)
{
    int api_fd = stage_listen();
    auto_free char *url = string_format("http://127.0.0.1:%u", socket_port(api_fd));
    struct kubernetes owner = {
        .api = {&stage.loop, {.url = url}, fetcher_new(&stage.loop)},
        .pods_path = "/pods",
        .owns_name = true,
        .pause_timer = timer_new(&stage.loop, NULL),
    };
    /* Each is a stray, to be deleted. */
    struct pod pods[16 + 1];
    for (size_t i = 0; i < ARRAY_LENGTH(pods); i++) {
        assert_int_equal(owner.queue.count, 0);
        pods[i] = (struct pod){&owner, .id = id_from_bits(1, i), .exists = true};
        pod_calls_queue(&pods[i]);
    }
    assert_int_equal(owner.queue.count, 1);
    stage_pass(1);
    for (int i = 0; i < 16; i++)
        stage_accept(api_fd);
    assert_false(is_readable(api_fd));

    for (size_t i = 0; i < ARRAY_LENGTH(pods); i++)
        pod_calls_cancel(&pods[i]);
    fetcher_free(owner.api.fetcher);
    handle_close(owner.pause_timer);
}

static size_t log_line_count;

/* The linker puts these in place of making_is_possible and making_run. */
bool is_always_possible(const struct image_job *job,
                        struct error *err) __asm__("__wrap_making_is_possible");
bool only_log(const struct making *making, char *build_id,
              struct error *err) __asm__("__wrap_making_run");

bool is_always_possible(const struct image_job *job, struct error *err)
{
    return true;
}

/* Logs 16 MiB, and then empty lines. */
bool only_log(const struct making *making, char *build_id, struct error *err)
{
    auto_free char *line = string_format("%*s", (int)KIB - 1, "");
    for (size_t i = 0; i < log_line_count; i++)
        making->on_line(i < 16 * KIB ? line : "", making->context);
    *build_id = '\0';
    return true;
}

struct shown_log {
    struct buffer text;
    bool is_whole;
};

static void note_news(const struct image_news *news, void *context)
{
    struct shown_log *log = context;
    buffer_append_text(&log->text, news->log);
    log->is_whole = news->state == IMAGE_JOB_DONE;
}

static void assert_log_ends(size_t extra_bytes, const char *after_16_mebibytes)
{
    struct shown_log log = {0};
    struct cluster_options cluster = {.matcher_urls = (const char *[]){"http://127.0.0.1:1"},
                                      .matcher_url_count = 1,
                                      .token = ""};
    char folder[] = "/tmp/lodge-images-XXXXXX";
    struct image_jobs *jobs = image_jobs_new(
        &(struct image_jobs_options){&stage.loop, &cluster, mkdtemp(folder), note_news, &log});
    log_line_count = 16 * KIB + extra_bytes;
    image_jobs_hear(jobs, &(struct image_job){.call = 1, .app = "game"});
    stage_until(log.is_whole);
    image_jobs_close(jobs);
    assert_true(tree_remove(AT_FDCWD, folder, &(struct error){0}));

    assert_true(log.text.length >= 16 * MIB);
    assert_string_equal(log.text.data + 16 * MIB, after_16_mebibytes);
    buffer_fini(&log.text);
}

/* The line that passes the limit is still shown. */
static void an_images_log_is_shown_up_to_16_mebibytes(void **state)
{
    assert_log_ends(0, "");
    assert_log_ends(1, "\nThe rest is not shown: the log has passed 16 MiB.\n");
    assert_log_ends(2, "\nThe rest is not shown: the log has passed 16 MiB.\n");
}

__typeof__(making_run) real_making_run __asm__("__real_making_run");

static void pass_while_working(const char *line, void *span_ms)
{
    if (text_equal(line, "working"))
        stage_pass(*(const int64_t *)span_ms);
}

/* A script stands in for skopeo. It works for that long, and then runs its `ending`. */
static void assert_pull_fails(int64_t span_ms, const char *ending, const char *failure)
{
    char folder[] = "/tmp/lodge-images-XXXXXX";
    auto_close int folder_fd = open(mkdtemp(folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    auto_free char *script = string_format("#!/bin/sh\necho working\n%s\n", ending);
    struct error err;
    assert_true(
        file_replace(folder_fd, "skopeo", script, strlen(script), 0700, SURVIVES_KILL, &err));
    auto_free char *usual_path = string_copy(getenv("PATH") ?: "");
    setenv("PATH", folder, 1);

    auto_free char *reference = string_format("127.0.0.1:1/game@sha256:%064d", 0);
    atomic_bool is_cancelled = false;
    struct making making = {&(struct image_job){.app = "game", .reference = reference}, folder,
                            client_new("http://127.0.0.1:1", "", &is_cancelled), pass_while_working,
                            &span_ms};
    assert_false(real_making_run(&making, (char[BUILD_ID_LENGTH + 1]){0}, &err));
    assert_contains(err.message, failure);

    client_free(making.client);
    setenv("PATH", usual_path, 1);
    assert_true(tree_remove(AT_FDCWD, folder, &err));
}

static void making_an_image_may_take_two_hours(void **state)
{
    assert_pull_fails(2 * HOUR_MS - 1, "exit 3", "failed with status 3");
    assert_pull_fails(2 * HOUR_MS, "exec sleep 30", "longer than the limit of 2");
}

static struct provider *open_provider(const struct provider_options *options, struct error *err)
{
    return memory_new(sizeof(struct provider));
}

static bool adopt_any(struct provider *provider, const struct id *server,
                      const struct start_file *start)
{
    return true;
}

static void close_provider(struct provider *provider)
{
    free(provider);
}

/* In place of provider_find. Its keepers are alive, and never dial. */
__typeof__(provider_find) find_silent_provider __asm__("__wrap_provider_find");

const struct provider_type *find_silent_provider(const char *name, struct error *err)
{
    static const struct provider_type type = {"silent", open_provider, .adopt = adopt_any,
                                              .close = close_provider};
    return &type;
}

static void a_cluster_waits_three_seconds_for_adopted_keepers_before_it_dials(void **state)
{
    char folder[] = "/tmp/lodge-cluster-XXXXXX";
    struct error err;
    struct data_folder earlier;
    assert_true(data_folder_init(&earlier, mkdtemp(folder), &err));
    assert_int_equal(mkdirat(earlier.servers_fd, id_from_bits(1, 1).text, 0700), 0);
    data_folder_fini(&earlier);

    int matcher_fd = stage_listen();
    auto_free char *url = string_format("http://127.0.0.1:%u", socket_port(matcher_fd));
    struct cluster_options options = {(const char *[]){url},
                                      1,
                                      "token",
                                      "box",
                                      "eu",
                                      .data_dir = folder,
                                      .keeper_path = "unused",
                                      .public_host = "127.0.0.1"};
    struct cluster *cluster = cluster_new(&stage.loop, &options, &err);
    assert_non_null(cluster);
    assert_comes_after(3 * SECOND_MS, is_readable(matcher_fd));
    cluster_close(cluster);
    stage_until(!uv_loop_alive(&stage.loop));
    assert_true(tree_remove(AT_FDCWD, folder, &err));
}

#define cluster_test(name) cmocka_unit_test_setup_teardown(name, stage_set_up, stage_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(the_oldest_of_4096_waiting_logs_is_given_up),
        cluster_test(the_longest_of_4096_waiting_followers_is_answered_early),
        cluster_test(a_run_keeps_four_unsent_saves),
        cluster_test(a_hook_has_128_requests_at_once),
        cluster_test(kubernetes_has_16_calls_at_once),
        cluster_test(an_images_log_is_shown_up_to_16_mebibytes),
        cluster_test(making_an_image_may_take_two_hours),
        cluster_test(a_cluster_waits_three_seconds_for_adopted_keepers_before_it_dials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The limits of a whole matcher, which runs on the stage. Its one cluster is played by inputs to
 * its core, and so are the rooms that a test needs many of. */
#include "matcher/matcher.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "base/units.h"
#include "matcher/api/call.h"
#include "matcher/core/app.h"
#include "matcher/core/server_inputs.h"
#include "matcher/edges/search.h"
#include "matcher/events/webhook_key.h"
#include "unit/limits/bound.h"
#include "unit/limits/stage.h"

#define APP "/v1/apps/game"

enum {
    LINK = 999,
};

static struct fixture {
    char folder[sizeof("/tmp/lodge-matcher-XXXXXX")];
    int folder_fd;
    struct matcher *matcher;
    struct api *api;
    struct core *core;
    struct buffer token;
    struct buffer reply;
    struct denial denial;
    struct observed server;
} f;

/* ASan would otherwise hold on to more of what is freed than the tests ever use. */
const char *sanitizer_options(void) __asm__("__asan_default_options");

const char *sanitizer_options(void)
{
    return "quarantine_size_mb=32";
}

/* While one of these is set, the threads that come to that work wait. */
static atomic_bool is_store_stalled;
static atomic_bool are_saves_stalled;
static atomic_size_t save_read_count;

static void wait_while(const atomic_bool *is_stalled)
{
    while (*is_stalled)
        poll(NULL, 0, 10);
}

/* The linker puts each spy in place of its function. */
__typeof__(api_new) real_api_new __asm__("__real_api_new"), spy_api_new __asm__("__wrap_api_new");
__typeof__(blobs_read) real_blobs_read __asm__("__real_blobs_read"), spy_blobs_read
    __asm__("__wrap_blobs_read");
__typeof__(sqlite3_step) real_step __asm__("__real_sqlite3_step"), spy_step
    __asm__("__wrap_sqlite3_step");

struct api *spy_api_new(const struct api_parts *parts)
{
    return f.api = real_api_new(parts);
}

bool spy_blobs_read(struct blobs *blobs, const char *name, uint64_t offset, size_t max_bytes,
                    struct buffer *out, struct error *err)
{
    if (text_starts_with(name, "saves/")) {
        save_read_count++;
        wait_while(&are_saves_stalled);
    }
    return real_blobs_read(blobs, name, offset, max_bytes, out, err);
}

int spy_step(sqlite3_stmt *statement)
{
    wait_while(&is_store_stalled);
    return real_step(statement);
}

static int send_head(const char *line, uint64_t body_bytes, const char *headers)
{
    int fd = stage_connect(SOCK_STREAM, 0, matcher_port(f.matcher));
    auto_free char *head =
        string_format("%s HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer %s\r\n"
                      "Connection: close\r\nContent-Length: %" PRIu64 "\r\n%s\r\n",
                      line, f.token.data, body_bytes, headers);
    stage_say(fd, head);
    return fd;
}

static int send_call(const char *line, const char *body)
{
    int fd = send_head(line, strlen(body), "");
    stage_say(fd, body);
    return fd;
}

/* Returns its body, which lasts until the next. */
static const char *read_reply(int fd, int status)
{
    buffer_truncate(&f.reply, 0);
    for (ssize_t length = 1; length > 0;) {
        stage_until(is_readable(fd));
        length = recv(fd, buffer_reserve(&f.reply, MIB), MIB, 0);
        buffer_advance(&f.reply, (size_t)MAX(length, 0));
    }
    shutdown(fd, SHUT_RDWR);
    auto_free char *start = string_format("HTTP/1.1 %d ", status);
    assert_contains(buffer_text(&f.reply), start);
    return strstr(f.reply.data, "\r\n\r\n") + strlen("\r\n\r\n");
}

static const char *ask(const char *line)
{
    return read_reply(send_call(line, ""), 200);
}

/* All that the core has decided is then committed, and the replies that waited for it are sent. */
static void await_commit(void)
{
    ask("GET " APP "/rooms?limit=1");
}

static void report(enum observed_state state)
{
    f.server.state = state;
    f.server.revision++;
    f.server.end = (struct ending){state == OBSERVED_GONE ? END_FINISHED : END_NONE, "done"};
    core_observe(f.core, clock_now(), LINK, &f.server);
}

static void meet_new_server(void)
{
    static const struct port port = {"game", .protocol = PROTOCOL_UDP, .number = 7000};
    const struct server *server =
        list_item(app_find(f.core, "game")->servers.last, struct server, in_app);
    f.server = (struct observed){server->row.id, .host = "127.0.0.1", .ports = {&port, 1}};
    report(OBSERVED_READY);
}

/* `*state` comes with more keys for the manifest, or NULL. */
static int set_up(void **state)
{
    auto_free char *text = string_format("{app: game, command: ./game, queue_timeout: 1h, %s}",
                                         (const char *)*state ?: "");
    stage_set_up(state);
    f = (struct fixture){.folder = "/tmp/lodge-matcher-XXXXXX"};
    f.folder_fd = stage_keep(open(mkdtemp(f.folder), O_RDONLY | O_DIRECTORY));
    struct error err;
    struct matcher_options options = {f.folder, "127.0.0.1:0", .lost_after_ms = DAY_MS,
                                      .keeping = {GIB, 10, DAY_MS}};
    f.matcher = matcher_new(&stage.loop, &options, &err);
    if (f.matcher == NULL || !file_read(&f.token, f.folder_fd, ADMIN_TOKEN_FILE_NAME, KIB, &err))
        fail_msg("%s", err.message);
    buffer_truncate(&f.token, strcspn(f.token.data, "\n"));

    f.core = driver_core(f.api->parts.driver);
    core_hello(f.core, clock_now(), LINK,
               &(struct hello){LINK_VERSION, "box", "eu", "host", id_from_bits(1, 1), "", 100,
                               .abilities = ABILITY_COMPAT | ABILITY_SAVES});
    struct manifest *manifest = manifest_parse("", text, strlen(text), &err);
    if (manifest == NULL) {
        print_error("%s\n", err.message);
        return -1;
    }
    if (manifest->made_secret != NULL)
        core_set_secret(f.core, clock_now(), "game", manifest->made_secret, secret_random().text,
                        "test");
    assert_non_null(core_deploy_take(f.core, clock_now(), manifest, &(struct deploy){"build"},
                                     "test", &f.denial));
    meet_new_server();
    report(OBSERVED_GONE);
    await_commit();
    return 0;
}

static int tear_down(void **state)
{
    matcher_close(f.matcher);
    is_store_stalled = false;
    are_saves_stalled = false;
    buffer_fini(&f.token);
    buffer_fini(&f.reply);
    int status = stage_tear_down(state);
    assert_true(tree_remove(AT_FDCWD, f.folder, &(struct error){0}));
    return status;
}

static uint64_t open_room(const char *name, struct room_options options)
{
    const struct room *room =
        core_open_room(f.core, clock_now(), "game", name, &options, "test", &(bool){0}, &f.denial);
    if (room != NULL)
        return room->row.key;
    fail_msg("%s", f.denial.err.message);
    return 0;
}

static bool load_webhook_key(size_t size_bytes, const void *context, struct error *err)
{
    struct webhook_key key = {0};
    auto_buffer struct buffer text = {0};
    webhook_key_write(&text, &key);
    append_repeated(&text, "\n", size_bytes - text.length);
    assert_true(
        file_replace(f.folder_fd, "key", text.data, text.length, 0600, SURVIVES_POWER_CUT, err));
    return webhook_key_load(&key, f.folder_fd, "key", err);
}

static void a_webhook_keys_file_holds_up_to_4_kibibytes(void **state)
{
    assert_bound(load_webhook_key, NULL, 4 * KIB, "4 KiB");
}

static void count_search(const struct search_result *result, void *count)
{
    ++*(size_t *)count;
}

static void up_to_4096_addresses_are_looked_up_at_once(void **state)
{
    struct edges *edges = f.api->parts.edges;
    size_t done_count = 0;
    for (int i = 0; i <= 4096; i++)
        assert_int_equal(edges_search(edges, (struct player_search){0}, count_search, &done_count),
                         i < 4096);
    stage_until(done_count == 4096);
    assert_true(edges_search(edges, (struct player_search){0}, count_search, &done_count));
    stage_until(done_count == 4096 + 1);
}

/* Each waits for a cluster that can make it. */
static void up_to_64_images_are_under_way(void **state)
{
    static const char body[] = "{\"manifest\": \"{app: game, image: 127.0.0.1:1/game}\"}";
    for (int i = 0; i < 64; i++)
        assert_contains(stage_hear(send_call("POST " APP "/images", body)), "HTTP/1.1 200");
    assert_contains(read_reply(send_call("POST " APP "/images", body), 429), "limit of 64 images");
}

/* Calls can be read in any order, so any of them may be the one that is refused. */
static size_t await_answered(const int *fds, size_t count)
{
    size_t at = 0;
    for (int64_t since_ms = stage_real_ms(); !is_readable(fds[at]); at = (at + 1) % count) {
        if (at == 0) {
            stage_wait(since_ms, "one is answered");
            stage_settle();
        }
    }
    return at;
}

static void up_to_1024_changes_to_a_key_wait(void **state)
{
    int fds[1024 + 1];
    stage_need_descriptors(3 * ARRAY_LENGTH(fds));
    is_store_stalled = true;
    for (size_t i = 0; i < ARRAY_LENGTH(fds); i++)
        fds[i] = send_call("PUT " APP "/data/score?if_version=7", "{\"value\": 1}");
    size_t refused = await_answered(fds, ARRAY_LENGTH(fds));
    assert_contains(read_reply(fds[refused], 429), "limit of 1024 changes");

    /* There is no such version, which spares each its commit. */
    is_store_stalled = false;
    for (size_t i = 0; i < ARRAY_LENGTH(fds); i++) {
        if (i != refused)
            read_reply(fds[i], 409);
    }
}

static int announce_save(uint64_t size_bytes)
{
    return send_head("PUT " APP "/saves/friday", size_bytes, "Expect: 100-continue\r\n");
}

static void a_save_has_up_to_256_gibibytes(void **state)
{
    assert_contains(stage_hear(announce_save(256 * GIB)), "HTTP/1.1 100");
    assert_contains(read_reply(announce_save(256 * GIB + 1), 413), "256 GiB");
}

static void assert_1024_more_wait(int (*send_one)(void))
{
    int fds[1024 + 1];
    for (size_t i = 0; i < ARRAY_LENGTH(fds); i++)
        fds[i] = send_one();
    size_t refused = await_answered(fds, ARRAY_LENGTH(fds));
    assert_contains(read_reply(fds[refused], 429), "limit of 1024 waiting");
    await_commit();
    for (size_t i = 0; i < ARRAY_LENGTH(fds); i++)
        assert_true(i == refused || !is_readable(fds[i]));
}

static int begin_upload(void)
{
    return announce_save(1);
}

static void sixteen_saves_are_received_at_once(void **state)
{
    stage_need_descriptors(3 * KIB);
    for (int i = 0; i < 16; i++)
        assert_contains(stage_hear(begin_upload()), "HTTP/1.1 100");
    assert_1024_more_wait(begin_upload);
}

static int begin_download(void)
{
    return send_call("GET " APP "/saves/friday", "");
}

static void sixteen_saves_are_sent_at_once(void **state)
{
    stage_need_descriptors(3 * KIB);
    read_reply(send_call("PUT " APP "/saves/friday", "world"), 201);
    save_read_count = 0;
    are_saves_stalled = true;
    for (int i = 0; i < 16; i++)
        begin_download();
    stage_until(save_read_count == 16);
    assert_1024_more_wait(begin_download);
    assert_int_equal(save_read_count, 16);
}

static void a_page_looks_at_20000_rooms(void **state)
{
    for (int i = 1; i < 20000; i++)
        open_room(NULL, (struct room_options){0});
    open_room("within", (struct room_options){.labels = "{\"map\":\"dust\"}"});
    open_room("beyond", (struct room_options){.labels = "{\"map\":\"dust\"}"});

    const char *page = ask("GET " APP "/rooms?label.map=dust");
    assert_contains(page, "\"within\"");
    assert_null(strstr(page, "\"beyond\""));
    auto_json json_t *root = json_loads(page, 0, NULL);
    auto_free char *line = string_format("GET " APP "/rooms?label.map=dust&cursor=%s",
                                         json_get_string(root, "next", ""));
    assert_contains(ask(line), "\"beyond\"");
}

static void a_call_waits_for_up_to_600_seconds(void **state)
{
    core_link_closed(f.core, clock_now(), LINK);
    int fds[] = {send_call("POST " APP "/rooms?wait=599", "{}"),
                 send_call("POST " APP "/rooms?wait=600", "{}"),
                 send_call("POST " APP "/rooms?wait=601", "{}")};
    stage_until(app_find(f.core, "game")->rooms.count == ARRAY_LENGTH(fds));
    await_commit();

    stage_pass(599 * SECOND_MS);
    assert_contains(read_reply(fds[0], 202), "\"pending\"");
    stage_pass(SECOND_MS - 1);
    await_commit();
    assert_false(is_readable(fds[1]) || is_readable(fds[2]));
    stage_pass(1);
    assert_contains(read_reply(fds[1], 202), "\"pending\"");
    assert_contains(read_reply(fds[2], 202), "\"pending\"");
}

static void an_idle_grpc_connection_lasts_30_minutes(void **state)
{
    static const char opening[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";
    int fd = stage_connect(SOCK_STREAM, 0, matcher_port(f.matcher));
    stage_send(fd, opening, sizeof(opening) - 1);
    stage_hear(fd);
    assert_comes_after(30 * MINUTE_MS, has_ended(fd));
}

static void agones_gives_a_server_10_seconds_to_confirm(void **state)
{
    meet_new_server();
    int fd = send_call(
        "POST /gameserverallocation",
        "{\"gameServerSelectors\": [{\"matchLabels\": {\"agones.dev/fleet\": \"game\"}}]}");
    stage_until(app_find(f.core, "game")->rooms.count == 1);
    await_commit();

    stage_pass(10 * SECOND_MS - 1);
    await_commit();
    assert_false(is_readable(fd));
    stage_pass(1);
    assert_contains(read_reply(fd, 503), "did not confirm in time");
}

static void hathora_lists_the_last_1000_rooms_of_a_process(void **state)
{
    open_room("stays", (struct room_options){0});
    meet_new_server();
    auto_free char *line =
        string_format("GET /rooms/v2/game/list/%s/inactive", f.server.server.text);
    for (int count = 1; count <= 1000 + 1; count++) {
        auto_free char *name = string_format("room-%d", count);
        core_end_room(f.core, clock_now(), open_room(name, (struct room_options){0}), "test");
        if (count < 1000)
            continue;
        await_commit();
        const char *list = ask(line);
        assert_contains(list, "\"room-2\"");
        assert_int_equal(strstr(list, "\"room-1\"") != NULL, count == 1000);
    }
}

static void run_server(void)
{
    open_room(NULL, (struct room_options){0});
    meet_new_server();
    report(OBSERVED_GONE);
}

static void hathora_looks_among_the_last_1000_processes_to_go(void **state)
{
    run_server();
    struct id first = f.server.server;
    stage_pass(SECOND_MS);
    auto_free char *line =
        string_format("GET /processes/v3/apps/game/processes/latest?before=%" PRId64,
                      clock_wall_ms() / SECOND_MS);
    for (int i = 1; i < 1000; i++)
        run_server();
    await_commit();
    assert_contains(ask(line), first.text);
    run_server();
    await_commit();
    assert_string_equal(ask(line), "[]\n");
}

static uint64_t open_lobby(const char *name, size_t config_length)
{
    auto_free char *config = string_format("\"%*s\"", (int)config_length, "");
    return open_room(
        name, (struct room_options){
                  .config = config,
                  .is_public = true,
                  .labels = "{\"hathora.region\":\"eu\",\"hathora.visibility\":\"public\"}"});
}

/* Whether the oldest is listed, when the list has that size before it. */
static bool lists_lobby_after(size_t size_bytes)
{
    static const char line[] = "GET /lobby/v3/game/list/public";
    uint64_t keys[1 + 5] = {open_lobby("oldest", 0)};
    for (size_t i = 1; i <= 5; i++)
        keys[i] = open_lobby((char[]){(char)('a' + i), '\0'}, i < 5 ? 900 * KIB : 0);
    const char *list = ask(line);
    size_t missing_bytes = size_bytes - (size_t)(strrchr(list, '{') - strlen(",") - list);
    core_end_room(f.core, clock_now(), keys[5], "test");
    keys[5] = open_lobby("z", missing_bytes);

    bool is_listed = strstr(ask(line), "\"oldest\"") != NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        core_end_room(f.core, clock_now(), keys[i], "test");
    return is_listed;
}

static void hathoras_list_takes_lobbies_until_it_has_4_mebibytes(void **state)
{
    core_link_closed(f.core, clock_now(), LINK);
    assert_true(lists_lobby_after(4 * MIB - 1));
    assert_false(lists_lobby_after(4 * MIB));
}

#define matcher_test(name, keys) \
    cmocka_unit_test_prestate_setup_teardown(name, set_up, tear_down, keys)

int main(void)
{
    const struct CMUnitTest tests[] = {
        matcher_test(a_webhook_keys_file_holds_up_to_4_kibibytes, NULL),
        matcher_test(up_to_4096_addresses_are_looked_up_at_once, NULL),
        matcher_test(up_to_64_images_are_under_way, NULL),
        matcher_test(up_to_1024_changes_to_a_key_wait, NULL),
        matcher_test(a_save_has_up_to_256_gibibytes, "saves: {max_size: 256G}"),
        matcher_test(sixteen_saves_are_received_at_once, "saves: true"),
        matcher_test(sixteen_saves_are_sent_at_once, "saves: true"),
        matcher_test(a_page_looks_at_20000_rooms, "max_servers: 1"),
        matcher_test(a_call_waits_for_up_to_600_seconds, NULL),
        matcher_test(an_idle_grpc_connection_lasts_30_minutes, NULL),
        matcher_test(agones_gives_a_server_10_seconds_to_confirm, "compat: [agones], warm: 1"),
        matcher_test(hathora_lists_the_last_1000_rooms_of_a_process,
                     "compat: [hathora], rooms_per_server: 2000"),
        matcher_test(hathora_looks_among_the_last_1000_processes_to_go, "compat: [hathora]"),
        matcher_test(hathoras_list_takes_lobbies_until_it_has_4_mebibytes, "compat: [hathora]"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

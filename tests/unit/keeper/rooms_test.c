#include "unit/test.h"

#include "keeper/rooms/admission.h"

struct server {
    struct arena arena;
    struct launch launch;
    struct wanted_room given[2];
    struct wanted wanted;
    struct ticket_signer signer;
    struct rooms rooms;
    struct admission admission;
};

static int set_up(void **state)
{
    struct server *server = *state = memory_new(sizeof(*server));
    *server = (struct server){
        .launch.ready.timeout_ms = 5000,
        .given = {{.run = 1, .id = "a", .labels = "{}"}, {.run = 2, .id = "b", .labels = "{}"}},
        .wanted.rooms = server->given,
        .rooms.launch = &server->launch,
        .admission = {.app = "arena", .rooms = &server->rooms},
    };
    ticket_signer_init(&server->signer, (unsigned char[TICKET_SEED_BYTES]){1});
    server->wanted.ticket_key = server->signer.key;
    return 0;
}

static int tear_down(void **state)
{
    auto_free struct server *server = *state;
    admission_fini(&server->admission);
    rooms_fini(&server->rooms);
    arena_fini(&server->arena);
    return 0;
}

/* Returns the first room, unless it has ended. */
static struct room *give(struct server *server, size_t count, int64_t now_ms)
{
    server->wanted.revision++;
    server->wanted.room_count = count;
    rooms_follow(&server->rooms, &server->wanted, (struct instant){now_ms, now_ms});
    rooms_mark_filed(&server->rooms);
    return rooms_find(&server->rooms, "a");
}

static struct observed observe(struct server *server, int32_t players, int64_t now_ms)
{
    struct observed observed = {0};
    rooms_observe(&server->rooms, &observed, &server->arena, players, now_ms);
    return observed;
}

static enum admission_verdict check(struct server *server, const char *id, const char *player,
                                    int64_t expires_at_s, int64_t wall_ms)
{
    struct ticket ticket = {id,
                            "arena",
                            player,
                            .room = "friday",
                            .room_id = "a",
                            .run = 1,
                            .expires_at_s = expires_at_s};
    auto_buffer struct buffer text = {0};
    ticket_sign(&text, &server->signer, &ticket);
    return admission_check(&server->admission, &ticket, &server->arena, text.data, NULL, wall_ms);
}

static void room_is_reported_only_once_the_file_has_it(void **state)
{
    struct server *server = *state;
    server->wanted.room_count = 1;
    rooms_follow(&server->rooms, &server->wanted, (struct instant){0});
    assert_int_equal(observe(server, 0, 0).room_count, 0);
    rooms_mark_filed(&server->rooms);
    assert_int_equal(observe(server, 0, 0).room_count, 1);
}

static void ended_room_is_hidden_and_reported_until_dropped(void **state)
{
    struct server *server = *state;
    rooms_end(&server->rooms, give(server, 1, 0), END_FINISHED);
    uint64_t revision = server->rooms.revision;
    assert_null(give(server, 1, 0));
    assert_int_equal(observe(server, 0, 0).rooms[0].end.reason, END_FINISHED);
    give(server, 0, 0);
    assert_int_equal(observe(server, 0, 0).room_count, 0);
    assert_int_equal(server->rooms.revision, revision);
}

static void new_run_of_a_room_starts_afresh_and_refuses_old_tickets(void **state)
{
    struct server *server = *state;
    members_join(&give(server, 1, 0)->members, "ann", 0);
    server->given[0].run = 9;
    give(server, 1, 0);
    assert_int_equal(observe(server, 0, 0).rooms[0].member_count, 0);
    assert_int_equal(check(server, "t", "ann", 60, 0), ADMISSION_WRONG_ROOM);
}

static void confirmation_is_awaited_from_when_server_is_ready_and_has_room(void **state)
{
    struct server *server = *state;
    server->launch.ready.confirms_rooms = true;
    give(server, 1, 0);
    assert_int_equal(rooms_expire(&server->rooms, 9000), NEVER);
    rooms_mark_ready(&server->rooms, 10000);
    give(server, 2, 12000);
    assert_int_equal(rooms_expire(&server->rooms, 14999), 15000);
    assert_int_equal(rooms_expire(&server->rooms, 15000), 17000);
    room_confirm(rooms_find(&server->rooms, "b"));
    assert_int_equal(rooms_expire(&server->rooms, 17000), NEVER);

    const struct observed_room *rooms = observe(server, 0, 0).rooms;
    assert_true(rooms[0].is_unconfirmed && rooms[0].end.reason == END_START_FAILED);
    assert_true(!rooms[1].is_unconfirmed && rooms[1].end.reason == END_NONE);
}

static void drain_deadline_does_not_waver(void **state)
{
    struct server *server = *state;
    server->wanted.is_draining = true;
    server->wanted.drain_in_ms = 60000;
    give(server, 0, 1000);
    give(server, 0, 1040);
    assert_int_equal(server->rooms.drain_deadline_ms, 61000);
    assert_int_equal(server->rooms.revision, 1);
}

static void players_are_the_larger_of_the_counts_that_are_known(void **state)
{
    struct server *server = *state;
    struct room *room = give(server, 2, 0);
    members_leave(&room->members, "ann", false, 0);
    assert_int_equal(observe(server, PLAYERS_UNKNOWN, 0).rooms[0].players, PLAYERS_UNKNOWN);
    members_join(&room->members, "ann", 0);
    assert_int_equal(observe(server, 0, 0).rooms[0].players, 1);
    assert_int_equal(observe(server, 3, 0).rooms[0].players, 3);
    assert_int_equal(observe(server, PLAYERS_UNKNOWN, 0).rooms[1].players, PLAYERS_UNKNOWN);
    server->launch.players.uses_sdk = true;
    assert_int_equal(observe(server, PLAYERS_UNKNOWN, 0).rooms[1].players, 0);
}

static void each_join_and_leave_takes_one_number(void **state)
{
    struct server *server = *state;
    struct members *members = &give(server, 1, 0)->members;
    assert_int_equal(members_join(members, "ann", 1), JOIN_NEW);
    assert_int_equal(members_join(members, "ann", 1), JOIN_ALREADY_IN);
    assert_int_equal(members_join(members, "bo", 1), JOIN_ROOM_FULL);
    members_leave(members, "ann", true, 0);
    members_leave(members, "ann", false, 0);
    const struct member *ann = observe(server, 0, 0).rooms[0].members;
    assert_true(ann->joined == 1 && ann->left == 2 && ann->holds_seat);

    assert_int_equal(members_join(members, "ann", 1), JOIN_NEW);
    ann = observe(server, 0, 0).rooms[0].members;
    assert_true(ann->joined == 3 && ann->left == 0 && !ann->holds_seat);
}

static void only_the_latest_departed_are_kept_and_not_for_long(void **state)
{
    struct server *server = *state;
    struct members *members = &give(server, 1, 0)->members;
    members_join(members, "stays", 0);
    for (int i = 0; i < DEPARTED_MAX + 10; i++) {
        const char *player = arena_format(&server->arena, "%d", i);
        members_join(members, player, 0);
        members_leave(members, player, false, 0);
    }
    const struct observed_room *room = observe(server, 0, DEPARTED_KEPT_MS - 1).rooms;
    assert_int_equal(room->member_count, DEPARTED_MAX + 1);
    assert_string_equal(room->members[0].player, "10");
    assert_int_equal(observe(server, 0, DEPARTED_KEPT_MS).rooms[0].member_count, 1);
}

static void ticket_is_remembered_exactly_until_it_expires(void **state)
{
    struct server *server = *state;
    give(server, 1, 0);
    assert_int_equal(check(server, "t1", "ann", 60, 0), ADMISSION_JOINED);
    assert_int_equal(check(server, "t1", "ann", 60, 59999), ADMISSION_REPLAYED);
    assert_int_equal(check(server, "t1", "ann", 60, 60000), ADMISSION_EXPIRED);
    assert_int_equal(check(server, "t2", "ann", 120, 60000), ADMISSION_REJOINED);
    assert_int_equal(table_count(&server->admission.used), 1);
}

static void full_room_does_not_use_a_ticket_up(void **state)
{
    struct server *server = *state;
    server->given[0].max_players = 1;
    struct members *members = &give(server, 1, 0)->members;
    members_join(members, "bo", 1);
    assert_int_equal(check(server, "t", "ann", 60, 0), ADMISSION_ROOM_FULL);
    members_leave(members, "bo", false, 0);
    assert_int_equal(check(server, "t", "ann", 60, 0), ADMISSION_JOINED);
}

static void up_to_100000_used_tickets_are_remembered(void **state)
{
    enum {
        EARLIER = 100000 - 1
    };
    struct server *server = *state;
    give(server, 1, 0);
    /* Stand-ins, as each real ticket costs a signature. */
    struct stand_in {
        struct table_node by_id;
        int id;
    } *earlier = arena_array(&server->arena, struct stand_in, EARLIER);
    for (int i = 0; i < EARLIER; i++) {
        earlier[i].id = i;
        table_add(&server->admission.used, &earlier[i].by_id, &earlier[i].id, sizeof(int));
    }

    assert_int_equal(check(server, "last", "ann", 60, 0), ADMISSION_JOINED);
    assert_int_equal(check(server, "more", "bo", 120, 59999), ADMISSION_TOO_MANY);
    assert_int_equal(check(server, "more", "bo", 120, 60000), ADMISSION_JOINED);
    for (int i = 0; i < EARLIER; i++)
        table_remove(&server->admission.used, &earlier[i].by_id);
}

#define server_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        server_test(room_is_reported_only_once_the_file_has_it),
        server_test(ended_room_is_hidden_and_reported_until_dropped),
        server_test(new_run_of_a_room_starts_afresh_and_refuses_old_tickets),
        server_test(confirmation_is_awaited_from_when_server_is_ready_and_has_room),
        server_test(drain_deadline_does_not_waver),
        server_test(players_are_the_larger_of_the_counts_that_are_known),
        server_test(each_join_and_leave_takes_one_number),
        server_test(only_the_latest_departed_are_kept_and_not_for_long),
        server_test(ticket_is_remembered_exactly_until_it_expires),
        server_test(full_room_does_not_use_a_ticket_up),
        server_test(up_to_100000_used_tickets_are_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

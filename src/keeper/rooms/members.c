#include "keeper/rooms/members.h"

#include "base/json_writer.h"

struct entry {
    struct table_node by_player;
    struct list_node node;
    struct member member;
    int64_t left_at_ms;
    char player[];
};

static struct entry *find(const struct members *members, const char *player)
{
    return table_find_text(&members->by_player, player, struct entry, by_player);
}

static struct entry *add(struct members *members, const char *player)
{
    size_t size_bytes = strlen(player) + 1;
    struct entry *entry = memory_new(sizeof(*entry) + size_bytes);
    memcpy(entry->player, player, size_bytes);
    table_add_text(&members->by_player, &entry->by_player, entry->player);
    return entry;
}

static void forget(struct members *members, struct entry *entry)
{
    table_remove(&members->by_player, &entry->by_player);
    list_remove(&entry->node);
    free(entry);
}

static void prune(struct members *members, int64_t now_ms)
{
    list_each (struct entry, entry, &members->departed, node) {
        if (members->departed.count <= DEPARTED_MAX &&
            now_ms - entry->left_at_ms < DEPARTED_KEPT_MS)
            return;
        forget(members, entry);
    }
}

enum join_result members_join(struct members *members, const char *player, uint32_t max_players)
{
    struct entry *entry = find(members, player);
    if (entry != NULL && entry->member.left == 0)
        return JOIN_ALREADY_IN;
    if (members->present.count >= (max_players == 0 ? MEMBERS_MAX : max_players))
        return JOIN_ROOM_FULL;

    if (entry == NULL)
        entry = add(members, player);
    entry->member = (struct member){.player = entry->player, .joined = ++members->last_number};
    list_move(&members->present, &entry->node);
    return JOIN_NEW;
}

void members_note_ticket(struct members *members, const char *player, int64_t expires_at_s)
{
    struct member *member = &find(members, player)->member;
    member->ticket_expires_at_s = MAX(member->ticket_expires_at_s, expires_at_s);
}

void members_leave(struct members *members, const char *player, bool holds_seat, int64_t now_ms)
{
    struct entry *entry = find(members, player);
    if (entry == NULL || entry->member.left != 0)
        return;
    entry->member.left = ++members->last_number;
    entry->member.holds_seat = holds_seat;
    entry->left_at_ms = now_ms;
    list_move(&members->departed, &entry->node);
    prune(members, now_ms);
}

void members_observe(struct members *members, struct observed_room *room, struct arena *arena,
                     int64_t now_ms)
{
    prune(members, now_ms);
    room->member_count = table_count(&members->by_player);
    struct member *next = arena_array(arena, struct member, room->member_count);
    room->members = next;
    list_each (struct entry, entry, &members->departed, node)
        *next++ = entry->member;
    list_each (struct entry, entry, &members->present, node)
        *next++ = entry->member;
}

void members_write(struct buffer *out, const char *key, const struct members *members)
{
    json_open_array(out, key);
    list_each (struct entry, entry, &members->present, node)
        json_put_string(out, NULL, entry->player);
    json_close_array(out);
}

void members_fini(struct members *members)
{
    table_each (struct entry, entry, &members->by_player, by_player)
        forget(members, entry);
}

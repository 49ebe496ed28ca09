#include "keeper/rooms/admission.h"

#include "base/text.h"

struct used_ticket {
    struct table_node by_id;
    struct deadline expiry;
    char id[];
};

static void remember(struct admission *admission, const struct ticket *ticket)
{
    size_t size_bytes = strlen(ticket->id) + 1;
    struct used_ticket *used = memory_new(sizeof(*used) + size_bytes);
    memcpy(used->id, ticket->id, size_bytes);
    table_add_text(&admission->used, &used->by_id, used->id);
    heap_set(&admission->expiries, &used->expiry, ticket->expires_at_s * SECOND_MS);
}

static void forget_expired(struct admission *admission, int64_t wall_ms)
{
    for (struct deadline *due; (due = heap_take_due(&admission->expiries, wall_ms)) != NULL;) {
        struct used_ticket *used = container_of(due, struct used_ticket, expiry);
        table_remove(&admission->used, &used->by_id);
        free(used);
    }
}

static enum admission_verdict admit(struct admission *admission, const struct ticket *ticket,
                                    struct room *room)
{
    if (table_find_node(&admission->used, ticket->id, strlen(ticket->id)) != NULL)
        return ADMISSION_REPLAYED;
    if (table_count(&admission->used) >= USED_TICKETS_MAX)
        return ADMISSION_TOO_MANY;

    enum join_result result =
        members_join(&room->members, ticket->player, room->wanted.max_players);
    if (result == JOIN_ROOM_FULL)
        return ADMISSION_ROOM_FULL;
    remember(admission, ticket);
    members_note_ticket(&room->members, ticket->player, ticket->expires_at_s);
    return result == JOIN_NEW ? ADMISSION_JOINED : ADMISSION_REJOINED;
}

enum admission_verdict admission_check(struct admission *admission, struct ticket *ticket,
                                       struct arena *arena, const char *text, const char *room_id,
                                       int64_t wall_ms)
{
    enum ticket_verdict verdict = ticket_read(ticket, arena, text, &admission->rooms->ticket_key);
    if (verdict == TICKET_MALFORMED)
        return ADMISSION_MALFORMED;
    if (verdict == TICKET_FORGED || !text_equal(ticket->app, admission->app))
        return ADMISSION_FORGED;
    if (ticket->expires_at_s <= wall_ms / SECOND_MS)
        return ADMISSION_EXPIRED;

    struct room *room = rooms_find(admission->rooms, ticket->room_id);
    if (room == NULL || room->wanted.run != ticket->run ||
        (room_id != NULL && !text_equal(room_id, room->id)))
        return ADMISSION_WRONG_ROOM;

    forget_expired(admission, wall_ms);
    return admit(admission, ticket, room);
}

void admission_fini(struct admission *admission)
{
    forget_expired(admission, NEVER);
    heap_fini(&admission->expiries);
}

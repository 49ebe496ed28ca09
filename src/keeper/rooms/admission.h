/* Lets players into a server's rooms by their tickets, each of which works once. It is handed the
 * time, and does no I/O. */
#pragma once

#include "keeper/rooms/rooms.h"

enum {
    USED_TICKETS_MAX = 100000,
};

/* Set `app` and `rooms`, and zero the rest. */
struct admission {
    const char *app;
    struct rooms *rooms;
    /* Tickets that have been used, until they expire. */
    struct table used;
    struct heap expiries;
};

enum admission_verdict {
    ADMISSION_JOINED,
    ADMISSION_REJOINED, /* the player was in already */
    ADMISSION_MALFORMED,
    ADMISSION_FORGED,
    ADMISSION_EXPIRED,
    ADMISSION_WRONG_ROOM,
    ADMISSION_REPLAYED,
    ADMISSION_ROOM_FULL,
    ADMISSION_TOO_MANY, /* USED_TICKETS_MAX have not yet expired */
};

/* With a `room_id`, only a ticket for that room will do. `ticket` is filled in, from `arena`, if it
 * is genuine. A refusal does not use the ticket up. */
enum admission_verdict admission_check(struct admission *admission, struct ticket *ticket,
                                       struct arena *arena, const char *text, const char *room_id,
                                       int64_t wall_ms);
void admission_fini(struct admission *admission);

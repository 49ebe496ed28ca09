/* Why a server or a room ended. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_reader.h"

enum end_reason {
    END_NONE,      /* it has not ended */
    END_FINISHED,  /* the game exited with status 0, unasked, after it was ready */
    END_REQUESTED, /* we asked it to stop; its exit status does not matter */
    END_IDLE,
    END_LIFETIME,
    END_DRAINED,
    END_CRASHED, /* any other exit after it was ready */
    END_OUT_OF_MEMORY,
    END_UNHEALTHY,
    END_START_FAILED, /* it never became ready */
    END_NO_CAPACITY,  /* from a cluster: it had no free ports, and started nothing */
    END_KEEPER_LOST,
    END_CLUSTER_LOST,
};

extern const char *const end_reason_names[END_CLUSTER_LOST + 1];

/* Zeroed means that it has not ended. */
struct ending {
    enum end_reason reason;
    const char *message; /* a sentence that a person can act on */
    bool has_exit_code;
    int exit_code;
    int signal; /* the one that killed it, or 0 */
};

struct ending ending_copy(struct arena *arena, const struct ending *ending);
/* Writes null if it has not ended. */
void ending_write(struct buffer *out, const char *key, const struct ending *ending);
struct ending ending_read(struct arena *arena, const json_t *object);

#include "model/ending.h"

#include "base/json_writer.h"
#include "base/text.h"

const char *const end_reason_names[] = {
    [END_FINISHED] = "finished",
    [END_REQUESTED] = "requested",
    [END_IDLE] = "idle",
    [END_LIFETIME] = "lifetime",
    [END_DRAINED] = "drained",
    [END_CRASHED] = "crashed",
    [END_OUT_OF_MEMORY] = "out_of_memory",
    [END_UNHEALTHY] = "unhealthy",
    [END_START_FAILED] = "start_failed",
    [END_NO_CAPACITY] = "no_capacity",
    [END_KEEPER_LOST] = "keeper_lost",
    [END_CLUSTER_LOST] = "cluster_lost",
};

struct ending ending_copy(struct arena *arena, const struct ending *ending)
{
    struct ending copy = *ending;
    copy.message = arena_string(arena, ending->message);
    return copy;
}

void ending_write(struct buffer *out, const char *key, const struct ending *ending)
{
    if (ending->reason == END_NONE) {
        json_put_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_put_string(out, "reason", end_reason_names[ending->reason]);
    json_put_string(out, "message", ending->message);
    json_put_int_or_null(out, "exit_code", ending->has_exit_code ? ending->exit_code : -1);
    json_put_int_or_null(out, "signal", ending->signal != 0 ? ending->signal : -1);
    json_close_object(out);
}

struct ending ending_read(struct arena *arena, const json_t *object)
{
    if (!json_is_object(object))
        return (struct ending){0};

    int reason = text_index(end_reason_names, ARRAY_LENGTH(end_reason_names),
                            json_get_string(object, "reason", NULL));
    int64_t exit_code = json_get_int(object, "exit_code", -1);
    return (struct ending){
        /* A reason from a newer version is still an ending, and its message tells the rest. */
        .reason = reason < 0 ? END_CRASHED : (enum end_reason)reason,
        .message = arena_string(arena, json_get_string(object, "message", "")),
        .has_exit_code = exit_code >= 0,
        .exit_code = (int)MAX(exit_code, 0),
        .signal = (int)json_get_int(object, "signal", 0),
    };
}

/* Links that are worse than real ones: TCP would never reorder or repeat. */
#include "world.h"

void wire_send(struct wire *wire, const struct message *message)
{
    struct buffer text = {0};
    message_write(&text, message);
    wire->messages = memory_grow(wire->messages, &wire->capacity, wire->count, sizeof(char *));
    wire->messages[wire->count++] = buffer_take(&text);
}

bool wire_receive(struct world *world, struct machine *machine, struct wire *wire,
                  struct message *message, struct arena *arena)
{
    if (wire->count == 0)
        return false;
    bool misbehaves = wire->has_opened && !world->is_calm;
    wire->has_opened = true;

    size_t index = misbehaves && world_chance(world, 10) ? world_random(world, wire->count) : 0;
    char *text = wire->messages[index];
    struct error err;
    expect(world, message_read(message, arena, text, strlen(text), &err), "%s", err.message);

    memmove(&wire->messages[index], &wire->messages[index + 1],
            (--wire->count - index) * sizeof(char *));
    if (misbehaves && world_chance(world, 5))
        wire->messages[wire->count++] = text;
    else
        free(text);

    bool is_lost = misbehaves && world_chance(world, 1);
    machine->has_lost_a_message |= is_lost;
    return !is_lost;
}

void wire_clear(struct wire *wire)
{
    for (size_t i = 0; i < wire->count; i++)
        free(wire->messages[i]);
    free(wire->messages);
    *wire = (struct wire){0};
}

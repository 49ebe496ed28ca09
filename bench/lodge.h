/* Calls a running Lodge over one kept-alive connection, with no library in between, so that the
 * client adds next to nothing to what it times. Like all of bench/, it exits on any failure. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/json_reader.h"

struct lodge {
    int fd;
    struct buffer token;
};

struct room {
    char name[32];
    char server[32];
    uint16_t port;
};

void lodge_connect(struct lodge *lodge, const char *url, const char *token_path);
void lodge_disconnect(struct lodge *lodge);

/* Returns once the room is active. */
struct room lodge_create_room(struct lodge *lodge, const char *app);
void lodge_end_room(struct lodge *lodge, const char *app, const struct room *room);
/* Waits until the app has exactly `count` servers, all in `state`, and returns their list. */
json_t *lodge_await_servers(struct lodge *lodge, const char *app, size_t count, const char *state);

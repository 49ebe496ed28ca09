/* The rules. Snakes share a board that wraps around. An apple makes a snake longer; running into a
 * snake turns it into apples, and it starts again a moment later. No I/O happens here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol.h"

enum {
    BOARD_CELLS = BOARD_WIDTH * BOARD_HEIGHT,
};

enum direction {
    DIRECTION_UP,
    DIRECTION_RIGHT,
    DIRECTION_DOWN,
    DIRECTION_LEFT,
};

struct snake {
    bool is_playing;
    char name[PLAYER_NAME_MAX_BYTES + 1];
    int score;
    int best_score;
    int body[BOARD_CELLS]; /* cells, the head first */
    int length;            /* 0 while it waits to start */
    int growth;            /* steps for which its tail stays put */
    int wait_steps;
    enum direction heading;
    enum direction next_heading;
};

/* Zeroed but for `random`, which must not be 0, it is an empty board. */
struct game {
    uint32_t random;
    int apples; /* the board is topped up to this many */
    bool has_apple[BOARD_CELLS];
    struct snake snakes[SEATS];
};

void game_join(struct game *game, int seat, const char *name);
void game_leave(struct game *game, int seat);
void game_turn(struct game *game, int seat, enum direction direction);
void game_step(struct game *game);
int game_count_players(const struct game *game);

/* Returns the frame's length. */
size_t game_draw(const struct game *game, const char *title, char frame[PACKET_MAX_BYTES]);

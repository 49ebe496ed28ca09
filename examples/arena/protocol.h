/* Arena's packets. Each is one UDP datagram of text.
 *
 *     to the server                 its answer
 *     info                          "arena players=N/MAX speed=N room=NAME"
 *     join NAME                     a frame at once and after every step; or "full"
 *     turn up|down|left|right
 *     leave
 *
 * A player repeats `join` to keep the seat. A frame is a title line, BOARD_HEIGHT lines of the
 * board, and a line for each player. The title starts with FRAME_PREFIX. On the board, the snake
 * in the first seat has the head "A" and the body "a", the next "B" and "b", and so on.
 */
#pragma once

#define FRAME_PREFIX "Arena: "

enum {
    BOARD_WIDTH = 38,
    BOARD_HEIGHT = 18,
    SEATS = 8,
    PLAYER_NAME_MAX_BYTES = 16,
    PACKET_MAX_BYTES = 1200,

    REJOIN_INTERVAL_MS = 1000,
    /* Either side takes this much silence to mean that the other has gone. */
    SILENCE_MAX_MS = 5000,

    CELL_EMPTY = '.',
    CELL_APPLE = '*',
};

#include "game.h"

#include <stdio.h>
#include <string.h>

enum {
    START_LENGTH = 4,
    RESTART_WAIT_STEPS = 12,
    NO_CELL = -1,
    TITLE_MAX_BYTES = 100,
};

static int game_random(struct game *game, int bound)
{
    game->random ^= game->random << 13;
    game->random ^= game->random >> 17;
    game->random ^= game->random << 5;
    return (int)(game->random % (uint32_t)bound);
}

static int cell_beside(int cell, enum direction direction)
{
    int x = cell % BOARD_WIDTH + (direction == DIRECTION_RIGHT) - (direction == DIRECTION_LEFT);
    int y = cell / BOARD_WIDTH + (direction == DIRECTION_DOWN) - (direction == DIRECTION_UP);
    return (y + BOARD_HEIGHT) % BOARD_HEIGHT * BOARD_WIDTH + (x + BOARD_WIDTH) % BOARD_WIDTH;
}

static int game_count_snake_parts(const struct game *game, int cell)
{
    int count = 0;
    for (int seat = 0; seat < SEATS; seat++)
        for (int i = 0; i < game->snakes[seat].length; i++)
            count += game->snakes[seat].body[i] == cell;
    return count;
}

static int game_pick_empty_cell(struct game *game)
{
    int first = game_random(game, BOARD_CELLS);
    for (int i = 0; i < BOARD_CELLS; i++) {
        int cell = (first + i) % BOARD_CELLS;
        if (!game->has_apple[cell] && game_count_snake_parts(game, cell) == 0)
            return cell;
    }
    return NO_CELL;
}

static void game_add_apples(struct game *game)
{
    int missing = game->apples;
    for (int cell = 0; cell < BOARD_CELLS; cell++)
        missing -= game->has_apple[cell];

    for (; missing > 0; missing--) {
        int cell = game_pick_empty_cell(game);
        if (cell != NO_CELL)
            game->has_apple[cell] = true;
    }
}

static void snake_start(struct snake *snake, struct game *game)
{
    int cell = game_pick_empty_cell(game);
    if (cell == NO_CELL)
        return;
    snake->body[0] = cell;
    snake->length = 1;
    snake->growth = START_LENGTH - 1;
    snake->heading = snake->next_heading = DIRECTION_RIGHT;
}

static void snake_move(struct snake *snake, struct game *game)
{
    snake->heading = snake->next_heading;
    int head = cell_beside(snake->body[0], snake->heading);
    if (game->has_apple[head]) {
        game->has_apple[head] = false;
        snake->growth += 2;
        if (++snake->score > snake->best_score)
            snake->best_score = snake->score;
    }
    if (snake->growth > 0 && snake->length < BOARD_CELLS) {
        snake->growth--;
        snake->length++;
    }
    memmove(snake->body + 1, snake->body, (size_t)(snake->length - 1) * sizeof snake->body[0]);
    snake->body[0] = head;
}

static void snake_crash(struct snake *snake, struct game *game)
{
    for (int i = 1; i < snake->length; i += 3)
        game->has_apple[snake->body[i]] = true;
    snake->length = 0;
    snake->score = 0;
    snake->wait_steps = RESTART_WAIT_STEPS;
}

void game_join(struct game *game, int seat, const char *name)
{
    struct snake *snake = &game->snakes[seat];
    *snake = (struct snake){.is_playing = true};
    snprintf(snake->name, sizeof snake->name, "%s", name);
    snake_start(snake, game);
    game_add_apples(game);
}

void game_leave(struct game *game, int seat)
{
    game->snakes[seat] = (struct snake){0};
}

void game_turn(struct game *game, int seat, enum direction direction)
{
    struct snake *snake = &game->snakes[seat];
    bool is_reversal = (direction + 2) % 4 == snake->heading;
    if (!is_reversal)
        snake->next_heading = direction;
}

/* All move before any is judged, so that no seat has the right of way. */
void game_step(struct game *game)
{
    struct snake *snakes = game->snakes;
    for (int seat = 0; seat < SEATS; seat++)
        if (snakes[seat].length > 0)
            snake_move(&snakes[seat], game);

    bool has_crashed[SEATS];
    for (int seat = 0; seat < SEATS; seat++)
        has_crashed[seat] =
            snakes[seat].length > 0 && game_count_snake_parts(game, snakes[seat].body[0]) > 1;

    for (int seat = 0; seat < SEATS; seat++) {
        struct snake *snake = &snakes[seat];
        if (has_crashed[seat])
            snake_crash(snake, game);
        else if (snake->is_playing && snake->length == 0 && --snake->wait_steps <= 0)
            snake_start(snake, game);
    }
    game_add_apples(game);
}

int game_count_players(const struct game *game)
{
    int count = 0;
    for (int seat = 0; seat < SEATS; seat++)
        count += game->snakes[seat].is_playing;
    return count;
}

/* How much of a UTF-8 title fits, without half a character. */
static int title_length(const char *title)
{
    size_t length = strnlen(title, TITLE_MAX_BYTES);
    while (length > 0 && (title[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

size_t game_draw(const struct game *game, const char *title, char frame[PACKET_MAX_BYTES])
{
    char board[BOARD_CELLS];
    for (int cell = 0; cell < BOARD_CELLS; cell++)
        board[cell] = game->has_apple[cell] ? CELL_APPLE : CELL_EMPTY;
    for (int seat = 0; seat < SEATS; seat++)
        for (int i = 0; i < game->snakes[seat].length; i++)
            board[game->snakes[seat].body[i]] = (char)((i == 0 ? 'A' : 'a') + seat);

    FILE *out = fmemopen(frame, PACKET_MAX_BYTES, "w");
    if (!out)
        return 0;
    fprintf(out, FRAME_PREFIX "%.*s\n", title_length(title), title);
    for (int y = 0; y < BOARD_HEIGHT; y++)
        fprintf(out, "%.*s\n", BOARD_WIDTH, &board[y * BOARD_WIDTH]);
    for (int seat = 0; seat < SEATS; seat++) {
        const struct snake *snake = &game->snakes[seat];
        if (snake->is_playing)
            fprintf(out, "%c %s %d (best %d)\n", 'A' + seat, snake->name, snake->score,
                    snake->best_score);
    }
    fclose(out);
    return strnlen(frame, PACKET_MAX_BYTES);
}

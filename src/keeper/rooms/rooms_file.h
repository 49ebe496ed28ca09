/* The file from which a game learns its rooms. */
#pragma once

#include "keeper/rooms/rooms.h"

#define ROOMS_FILE_NAME "rooms.json"

/* Writes what the file says of one room, into an object that is open. */
void rooms_file_describe(struct buffer *out, const struct room *room);
/* Replaces it in one step. The game must not be able to write to the folder. */
bool rooms_file_write(int folder_fd, const struct rooms *rooms, struct error *err);

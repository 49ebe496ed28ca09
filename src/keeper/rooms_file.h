/* The file from which a game learns its rooms. */
#pragma once

#include "model/wanted.h"

#define ROOMS_FILE_NAME "rooms.json"

void rooms_file_format(struct buffer *out, const struct wanted *wanted, int64_t wall_ms);
/* Replaces it in one step. The game must not be able to write to the folder. */
bool rooms_file_write(int folder_fd, const struct wanted *wanted, int64_t wall_ms,
                      struct error *err);

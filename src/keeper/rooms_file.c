#include "keeper/rooms_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_writer.h"

#define DRAFT_NAME ".draft"

void rooms_file_format(struct buffer *out, const struct wanted *wanted, int64_t wall_ms)
{
    json_open_object(out, NULL);
    json_open_array(out, "rooms");
    for (size_t i = 0; i < wanted->room_count; i++) {
        const struct wanted_room *room = &wanted->rooms[i];
        json_open_object(out, NULL);
        json_put_string(out, "id", room->id);
        json_put_string(out, "name", room->name);
        json_put_int(out, "run", (int64_t)room->run);
        json_put_raw(out, "config", room->config);
        json_put_raw(out, "labels", room->labels);
        json_put_int_or_null(out, "max_players",
                             room->max_players == 0 ? -1 : (int64_t)room->max_players);
        json_close_object(out);
    }
    json_close_array(out);
    json_put_time(out, "drain_deadline", wanted->is_draining ? wall_ms + wanted->drain_in_ms : 0);
    json_close_object(out);
    buffer_append_char(out, '\n');
}

/* ext4 writes a file out when it is renamed over another, but not when the two change places. This
 * one need not outlast a power cut, since its game does not. */
static bool put_in_place(int folder_fd)
{
    return renameat2(folder_fd, DRAFT_NAME, folder_fd, ROOMS_FILE_NAME, RENAME_EXCHANGE) == 0 ||
           renameat(folder_fd, DRAFT_NAME, folder_fd, ROOMS_FILE_NAME) == 0;
}

bool rooms_file_write(int folder_fd, const struct wanted *wanted, int64_t wall_ms,
                      struct error *err)
{
    auto_buffer struct buffer text = {0};
    rooms_file_format(&text, wanted, wall_ms);

    auto_close int fd =
        openat(folder_fd, DRAFT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    bool is_written =
        (fd >= 0 && fd_write_all(fd, text.data, text.length) && put_in_place(folder_fd)) ||
        error_errno(err, "write the rooms file");
    unlinkat(folder_fd, DRAFT_NAME, 0);
    return is_written;
}

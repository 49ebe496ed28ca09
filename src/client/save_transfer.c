#include "client/save_transfer.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "base/units.h"
#include "model/folder/save_routes.h"
#include "net/api_error.h"
#include "net/url.h"

enum {
    SAVE_STALL_MS = MINUTE_MS,
    SAVE_SLOWEST_BYTES_PER_MS = 5000,
};

void save_path_append(struct buffer *path, const char *app, const char *room)
{
    buffer_append_text(path, "/v1/apps/");
    url_encode(path, app);
    buffer_append_text(path, "/saves/");
    url_encode(path, room);
}

struct client_request save_upload_request(const char *path, int fd, uint64_t size_bytes)
{
    return (struct client_request){
        .method = "PUT",
        .path = path,
        .content_type = "application/octet-stream",
        .body_fd = fd,
        .body_length = size_bytes,
        /* The matcher answers only once its blobs have all of it. */
        .stall_timeout_ms = SAVE_STALL_MS + (int64_t)(size_bytes / SAVE_SLOWEST_BYTES_PER_MS),
    };
}

static bool write_piece(const char *bytes, size_t length, void *context, struct error *err)
{
    return fd_write_all(*(const int *)context, bytes, length) || error_errno(err, "write the save");
}

static bool says_there_is_none(const struct client_reply *reply)
{
    struct error ignored;
    auto_json json_t *body = json_parse(buffer_text(&reply->body), reply->body.length, &ignored);
    return text_equal(api_error_code(body), "save_not_found");
}

bool save_download(struct save_download *download, struct client *client, const char *path, int fd,
                   struct error *err)
{
    *download = (struct save_download){0};
    if (ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(err, "write the save");
    auto_free char *unchecked =
        string_format("%s%sunchecked=true", path, strchr(path, '?') == NULL ? "?" : "");
    struct client_request request = {
        .method = "GET", .path = unchecked, .on_data = write_piece, .context = &fd};
    auto_reply struct client_reply reply = {0};
    bool is_whole = client_call(client, &request, &reply, err);
    download->status = reply.status;
    download->is_absent = reply.status == 404 && says_there_is_none(&reply);
    if (!is_whole || !save_checksum_of(&download->checksum, fd, err))
        return false;

    number_parse(client_header(client, SAVE_VERSION_HEADER) ?: "", INT64_MAX, &download->version);
    download->is_folder = text_equal(client_header(client, SAVE_FORMAT_HEADER), "folder");
    download->is_damaged =
        !text_equal(client_header(client, SAVE_SHA256_HEADER), download->checksum.text);
    return !download->is_damaged ||
           error_set(err,
                     "version %ju of the save is damaged: it does not match its checksum; "
                     "`lodge save restore` can go back to an earlier one",
                     (uintmax_t)download->version);
}

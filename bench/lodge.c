#include "lodge.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "net/socket.h"
#include "samples.h"

enum {
    READ_BYTES = 16 * 1024,
    TOKEN_MAX_BYTES = 1024,
    PATIENCE_MS = 30 * SECOND_MS,
};

void lodge_connect(struct lodge *lodge, const char *url, const char *token_path)
{
    *lodge = (struct lodge){.fd = -1};
    struct endpoint endpoint;
    struct error error;
    if (!endpoint_from_url(&endpoint, url, &error) ||
        !file_read(&lodge->token, AT_FDCWD, token_path, TOKEN_MAX_BYTES, &error))
        errx(1, "%s", error.message);
    buffer_truncate(&lodge->token, strcspn(lodge->token.data, "\r\n"));

    struct addresses addresses;
    if (addresses_from_endpoint(&addresses, &endpoint))
        lodge->fd = socket_connect(&addresses.items[0]);
    if (lodge->fd < 0 || fcntl(lodge->fd, F_SETFL, 0) < 0)
        err(1, "connect to %s", url);
}

void lodge_disconnect(struct lodge *lodge)
{
    fd_close(&lodge->fd);
    buffer_fini(&lodge->token);
}

/* Where the body starts, once all of it is there; else NULL. */
static const char *whole_body(const struct buffer *reply)
{
    static const char length_header[] = "Content-Length: ";

    const char *head = buffer_text(reply);
    const char *head_end = strstr(head, "\r\n\r\n");
    if (head_end == NULL)
        return NULL;
    const char *body = head_end + strlen("\r\n\r\n");
    const char *header = strstr(head, length_header);
    size_t length = header == NULL ? 0 : strtoul(header + strlen(length_header), NULL, 10);
    return strlen(body) >= length ? body : NULL;
}

/* NULL for a reply without a body. */
static json_t *call(struct lodge *lodge, const char *method, const char *app, const char *path)
{
    auto_free char *request = string_format("%s /v1/apps/%s/%s HTTP/1.1\r\nHost: localhost\r\n"
                                            "Authorization: Bearer %s\r\n\r\n",
                                            method, app, path, lodge->token.data);
    if (!fd_write_all(lodge->fd, request, strlen(request)))
        err(1, "%s %s", method, path);

    auto_buffer struct buffer reply = {0};
    const char *body;
    while ((body = whole_body(&reply)) == NULL) {
        ssize_t count = recv(lodge->fd, buffer_reserve(&reply, READ_BYTES), READ_BYTES, 0);
        if (count <= 0)
            errx(1, "%s %s: Lodge hung up", method, path);
        buffer_advance(&reply, (size_t)count);
    }
    if (!text_starts_with(reply.data, "HTTP/1.1 2"))
        errx(1, "%s %s: %s", method, path, body);
    struct error error;
    return *body == '\0' ? NULL : json_parse(body, strlen(body), &error);
}

struct room lodge_create_room(struct lodge *lodge, const char *app)
{
    auto_json json_t *reply = call(lodge, "POST", app, "rooms?wait=30");
    if (!text_equal(json_get_string(reply, "state", NULL), "active"))
        errx(1, "a room of %s did not become active", app);

    const json_t *first_port = json_array_get(json_object_get(reply, "ports"), 0);
    struct room room = {.port = (uint16_t)json_get_int(first_port, "port", 0)};
    text_copy(room.name, sizeof(room.name), json_get_string(reply, "name", ""));
    text_copy(room.server, sizeof(room.server), json_get_string(reply, "server", ""));
    return room;
}

void lodge_end_room(struct lodge *lodge, const char *app, const struct room *room)
{
    auto_free char *path = string_format("rooms/%s", room->name);
    json_decref(call(lodge, "DELETE", app, path));
}

static bool all_are_in(const json_t *servers, const char *state)
{
    for (size_t i = 0; i < json_array_size(servers); i++) {
        if (!text_equal(json_get_string(json_array_get(servers, i), "state", NULL), state))
            return false;
    }
    return true;
}

json_t *lodge_await_servers(struct lodge *lodge, const char *app, size_t count, const char *state)
{
    for (int64_t limit_ms = clock_monotonic_ms() + PATIENCE_MS; clock_monotonic_ms() < limit_ms;) {
        auto_json json_t *reply = call(lodge, "GET", app, "servers");
        json_t *servers = json_object_get(reply, "items");
        if (json_array_size(servers) == count && all_are_in(servers, state))
            return json_incref(servers);
        rest();
    }
    errx(1, "%s never had exactly %zu servers that are %s", app, count, state);
}

#include "matcher/events/webhook.h"

#include <inttypes.h>
#include <sodium/crypto_auth_hmacsha256.h>

#include "base/base64.h"
#include "base/units.h"
#include "matcher/core/app.h"

#define KEY_PURPOSE "webhooks"

enum {
    REPLY_MAX_BYTES = 64 * KIB,
};

static struct webhook_key key_of(const struct app *app)
{
    struct webhook_key key;
    static_assert(sizeof(key.bytes) == APP_KEY_BYTES, "an app's keys must suit hooks");
    app_derive_key(app, KEY_PURPOSE, key.bytes);
    return key;
}

static void sign(struct buffer *out, const struct webhook *webhook, const char *id, int64_t time_s)
{
    struct webhook_key key = webhook->app == NULL ? *webhook->key : key_of(webhook->app);
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    auto_free char *text = string_format("%s.%" PRId64 ".%s", id, time_s, webhook->body);
    crypto_auth_hmacsha256(mac, (const unsigned char *)text, strlen(text), key.bytes);
    base64_encode(out, mac, sizeof(mac));
}

struct fetch_request webhook_request(struct arena *arena, const struct webhook *webhook)
{
    const char *id = webhook->id ?: arena_format(arena, "msg_%s", id_random().text);
    int64_t time_s = clock_wall_ms() / SECOND_MS;
    auto_buffer struct buffer signature = {0};
    sign(&signature, webhook, id, time_s);

    const char *headers[] = {
        "Content-Type: application/json",
        arena_format(arena, "webhook-id: %s", id),
        arena_format(arena, "webhook-timestamp: %" PRId64, time_s),
        arena_format(arena, "webhook-signature: v1,%s", signature.data),
    };
    return (struct fetch_request){
        .lane = arena_format(arena, "%s %s", webhook->kind,
                             webhook->app == NULL ? "" : webhook->app->row.name),
        .url = webhook->hook->url,
        .headers = arena_copy(arena, headers, sizeof(headers)),
        .header_count = ARRAY_LENGTH(headers),
        .body = webhook->body,
        .timeout_ms = webhook->hook->timeout_ms,
        .max_reply_bytes = webhook->ignores_reply ? 0 : REPLY_MAX_BYTES,
    };
}

bool webhook_check_reply(const struct fetch_reply *reply, const struct error *err,
                         struct error *why)
{
    if (reply == NULL)
        return error_set(why, "%s", err->message);
    return reply->status / 100 == 2 || error_set(why, "it answered with status %d", reply->status);
}

void webhook_secret_write(struct buffer *out, const struct app *app)
{
    struct webhook_key key = key_of(app);
    webhook_key_write(out, &key);
}

#include "matcher/auth/player_token.h"

#include <inttypes.h>
#include <sodium.h>

#include "base/base64.h"
#include "base/text.h"
#include "base/units.h"
#include "matcher/core/app.h"

/* The prefix, then in base64url: the MAC, and "APP\nEXPIRY\nPLAYER\nNICKNAME". No name can hold a
 * newline. */
enum {
    MAC_BYTES = 24,
};

static void compute_mac(unsigned char mac[MAC_BYTES], const struct app *app, const char *claims,
                        size_t length)
{
    unsigned char key[APP_KEY_BYTES];
    app_derive_key(app, "player tokens", key);
    crypto_generichash(mac, MAC_BYTES, (const unsigned char *)claims, length, key, sizeof(key));
}

void player_token_write(struct buffer *out, const struct app *app, const struct player_token *token)
{
    auto_buffer struct buffer bytes = {0};
    buffer_append(&bytes, (char[MAC_BYTES]){0}, MAC_BYTES);
    buffer_format(&bytes, "%s\n%" PRId64 "\n%s\n%s", app->row.name, token->expires_at_ms,
                  token->player, token->nickname ?: "");
    compute_mac((unsigned char *)bytes.data, app, bytes.data + MAC_BYTES, bytes.length - MAC_BYTES);
    buffer_append_text(out, PLAYER_TOKEN_PREFIX);
    base64url_encode(out, bytes.data, bytes.length);
}

bool player_token_read(struct player_token *token, struct arena *arena, const struct core *core,
                       const char *text)
{
    if (!text_starts_with(text, PLAYER_TOKEN_PREFIX))
        return false;
    text += strlen(PLAYER_TOKEN_PREFIX);
    auto_buffer struct buffer bytes = {0};
    if (!base64url_decode(&bytes, text, strlen(text)) || bytes.length <= MAC_BYTES)
        return false;

    size_t length = bytes.length - MAC_BYTES;
    char *rest = arena_string_bytes(arena, bytes.data + MAC_BYTES, length);
    const struct app *app = app_find(core, strsep(&rest, "\n"));
    if (app == NULL)
        return false;
    unsigned char mac[MAC_BYTES];
    compute_mac(mac, app, bytes.data + MAC_BYTES, length);
    if (sodium_memcmp(mac, bytes.data, MAC_BYTES) != 0)
        return false;

    uint64_t expires_at_ms = 0;
    number_parse(strsep(&rest, "\n"), INT64_MAX, &expires_at_ms);
    token->app = arena_string(arena, app->row.name);
    token->expires_at_ms = (int64_t)expires_at_ms;
    token->player = strsep(&rest, "\n");
    token->nickname = *rest == '\0' ? NULL : rest;
    return true;
}

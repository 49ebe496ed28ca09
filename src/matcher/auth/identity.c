#include "matcher/auth/identity.h"

#include "base/text.h"
#include "matcher/auth/player_token.h"
#include "model/names.h"

/* A number is taken as it was written, since ids above 2^53 are common. */
static const char *read_player(struct arena *arena, const struct identity_source *source)
{
    const json_t *value = json_object_get(source->object, source->player_key);
    if (!json_is_number(value))
        return arena_string(arena, json_string_value(value));
    struct json_span span =
        json_member_span(source->text->data, source->text->length, source->player_key);
    bool is_whole = span.text != NULL && strspn(span.text, "0123456789") == span.length;
    return is_whole ? arena_string_bytes(arena, span.text, span.length) : NULL;
}

static const char *read_nickname(struct arena *arena, const struct identity_source *source)
{
    const char *text = json_get_string(source->object, source->nickname_key, "");
    if (*text == '\0' || text_has_control(text))
        return NULL;
    size_t length = strlen(text);
    size_t kept = 0;
    for (size_t count = 0; count < NICKNAME_MAX_CHARACTERS && kept < length; count++)
        kept += utf8_character_length(text + kept, length - kept);
    return arena_string_bytes(arena, text, kept);
}

bool identity_read(struct identity *identity, struct arena *arena,
                   const struct identity_source *source, struct error *err)
{
    const char *player = read_player(arena, source);
    if (player == NULL)
        return error_set(err, "`%s` must be the player's id, as a string or a whole number",
                         source->player_key);
    if (!player_check(player, err))
        return error_wrap(err, "`%s`", source->player_key);
    if (text_starts_with(player, GUEST_PREFIX) || text_starts_with(player, STEAM_PREFIX))
        return error_set(err,
                         "`%s` cannot start with `" GUEST_PREFIX "` or `" STEAM_PREFIX
                         "`, which are for Lodge's own logins",
                         source->player_key);
    *identity = (struct identity){.player = player, .nickname = read_nickname(arena, source)};
    return true;
}

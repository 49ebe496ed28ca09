#include "model/names.h"

#include <string.h>

#include "base/text.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

bool name_check(const char *kind, const char *name, struct error *err)
{
    size_t length = strlen(name);
    if (length == 0)
        return error_set(err, "the %s name is empty", kind);
    if (length > NAME_MAX_LENGTH)
        return error_set(err, "the %s name is longer than the limit of %d characters", kind,
                         NAME_MAX_LENGTH);
    if (strspn(name, LETTERS_AND_DIGITS) == 0 || strspn(name, LETTERS_AND_DIGITS "-_.") != length)
        return error_set(err,
                         "`%s` is not a valid %s name: use letters, digits, `-`, `_` and `.`, "
                         "and start with a letter or digit",
                         name, kind);
    return true;
}

bool tag_name_check(const char *tag, struct error *err)
{
    return name_check("tag", tag, err) &&
           (tag[strspn(tag, "0123456789")] != '\0' ||
            error_set(err, "the tag `%s` would be taken for a release's number; try `v%s`", tag,
                      tag));
}

bool free_name_check(const char *what, const char *name, size_t max_characters, struct error *err)
{
    if (*name == '\0')
        return error_set(err, "%s is empty", what);
    if (!utf8_is_valid(name, strlen(name)))
        return error_set(err, "%s is not UTF-8", what);
    if (utf8_count_characters(name) > max_characters)
        return error_set(err, "%s is longer than the limit of %zu characters", what,
                         max_characters);
    return !text_has_control(name) || error_set(err, "%s holds a control character", what);
}

bool player_check(const char *player, struct error *err)
{
    return free_name_check("the player's id", player, PLAYER_MAX_CHARACTERS, err);
}

bool room_name_check(const char *name, struct error *err)
{
    if (!free_name_check("the room's name", name, ROOM_NAME_MAX_CHARACTERS, err))
        return false;
    /* HTTP clients take these out of a URL, so the room could never be looked up or ended. */
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return error_set(err, "a room cannot be named `%s`", name);
    return true;
}

bool build_id_is_valid(const char *text)
{
    return strspn(text, "0123456789abcdef") == BUILD_ID_LENGTH && text[BUILD_ID_LENGTH] == '\0';
}

#include "matcher/auth/steam.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "net/url.h"

enum {
    /* What GetAuthTicketForWebApi can return. */
    TICKET_MAX_BYTES = 2560,
    TIMEOUT_MS = 10 * SECOND_MS,
    REPLY_MAX_BYTES = 64 * KIB,
};

bool steam_check_ticket(const char *ticket, struct error *err)
{
    auto_buffer struct buffer bytes = {0};
    if (!hex_decode(&bytes, ticket))
        return error_set(err, "a Steam ticket must be sent in hex, two digits for each byte");
    return bytes.length <= TICKET_MAX_BYTES ||
           error_set(err, "the Steam ticket is longer than the limit of %d bytes",
                     TICKET_MAX_BYTES);
}

struct fetch_request steam_request(struct arena *arena, const struct steam_login *steam,
                                   const char *key, const char *ticket)
{
    auto_buffer struct buffer url = {0};
    buffer_format(&url, "%s/ISteamUserAuth/AuthenticateUserTicket/v1/?appid=%u&ticket=%s&key=",
                  steam->url, steam->app_id, ticket);
    url_encode(&url, key);
    if (steam->identity != NULL) {
        buffer_append_text(&url, "&identity=");
        url_encode(&url, steam->identity);
    }
    return (struct fetch_request){
        .lane = arena_format(arena, "steam %u %s", steam->app_id, steam->url),
        .url = arena_string(arena, url.data),
        .timeout_ms = TIMEOUT_MS,
        .max_reply_bytes = REPLY_MAX_BYTES,
    };
}

enum login_verdict steam_judge(struct identity *identity, struct arena *arena,
                               const struct steam_login *steam, const struct fetch_reply *reply,
                               struct error *err)
{
    if (reply->status == 401 || reply->status == 403)
        return login_verdict(LOGIN_UNDECIDED, err,
                             "it refuses the secret %s as the publisher key of its app %u",
                             steam->key_name, steam->app_id);
    if (reply->status != 200)
        return login_verdict(LOGIN_UNDECIDED, err, "it answered with status %d", reply->status);

    auto_json json_t *body = json_parse(buffer_text(&reply->body), reply->body.length, err);
    const json_t *response = json_object_get(body, "response");
    const json_t *refusal = json_object_get(response, "error");
    if (json_is_object(refusal))
        return login_verdict(LOGIN_REFUSED, err, "Steam refuses the ticket: %.100s (%" PRId64 ")",
                             json_get_string(refusal, "errordesc", "no reason given"),
                             json_get_int(refusal, "errorcode", 0));

    const json_t *user = json_object_get(response, "params");
    uint64_t id;
    if (!text_equal(json_get_string(user, "result", NULL), "OK") ||
        !number_parse(json_get_string(user, "steamid", ""), UINT64_MAX, &id))
        return login_verdict(LOGIN_UNDECIDED, err, "its answer names no player");
    if (json_get_bool(user, "publisherbanned"))
        return login_verdict(LOGIN_BANNED, err, "the game's publisher has banned this account");
    if (json_get_bool(user, "vacbanned") && !steam->allows_vac_banned)
        return login_verdict(LOGIN_BANNED, err, "this account has a VAC ban");

    /* Under Family Sharing, `ownersteamid` is someone else. */
    *identity = (struct identity){.player = arena_format(arena, STEAM_PREFIX "%" PRIu64, id)};
    return LOGIN_ACCEPTED;
}

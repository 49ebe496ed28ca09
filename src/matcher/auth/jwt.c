#include "matcher/auth/jwt.h"

#include <string.h>

#include "base/base64.h"
#include "base/text.h"

enum {
    /* How far the issuer's clock may be from ours. */
    LEEWAY_SECONDS = 30,
};

static json_t *parse_object(const struct buffer *text)
{
    struct error ignored;
    auto_json json_t *value = json_parse(buffer_text(text), text->length, &ignored);
    return json_is_object(value) ? take_pointer(&value) : NULL;
}

bool jwt_parse(struct jwt *jwt, const char *text, struct error *err)
{
    const char *first_dot = strchr(text, '.');
    const char *last_dot = strrchr(text, '.');
    auto_buffer struct buffer header = {0};
    if (first_dot != last_dot && base64url_decode(&header, text, (size_t)(first_dot - text)) &&
        base64url_decode(&jwt->payload, first_dot + 1, (size_t)(last_dot - first_dot - 1)) &&
        base64url_decode(&jwt->signature, last_dot + 1, strlen(last_dot + 1)))
        jwt->header = parse_object(&header);
    if (jwt->header == NULL)
        return error_set(err, "the credential is not a signed JWT");

    const char *algorithm = json_get_string(jwt->header, "alg", "");
    jwt->text = text;
    jwt->signed_length = (size_t)(last_dot - text);
    jwt->algorithm = jwt_algorithm_named(algorithm);
    jwt->key_id = json_get_string(jwt->header, "kid", NULL);
    if (jwt->algorithm == JWT_ANY)
        return error_set(err, "the JWT's algorithm, `%.20s`, is not one that Lodge accepts",
                         algorithm);
    return json_object_get(jwt->header, "crit") == NULL ||
           error_set(err, "the JWT needs extensions (`crit`) that Lodge does not have");
}

void jwt_fini(struct jwt *jwt)
{
    json_decref(jwt->header);
    buffer_fini(&jwt->payload);
    buffer_fini(&jwt->signature);
}

bool jwt_names_key(const char *key_id, const struct jwt_key *key)
{
    return key_id == NULL || key->id == NULL || text_equal(key_id, key->id);
}

static bool check_signature(const struct jwt *jwt, struct jwt_keys keys,
                            const struct jwt_login *rules, struct error *err)
{
    const char *name = jwt_algorithm_names[jwt->algorithm];
    if (rules->algorithm != JWT_ANY && rules->algorithm != jwt->algorithm)
        return error_set(err, "the JWT's algorithm must be %s, not %s",
                         jwt_algorithm_names[rules->algorithm], name);

    bool has_named_key = false;
    bool has_fitting_key = false;
    for (const struct jwt_key *key = keys.items; key < keys.items + keys.count; key++) {
        if (!jwt_names_key(jwt->key_id, key))
            continue;
        if (jwt_key_verifies(key, jwt->algorithm, jwt->text, jwt->signed_length, &jwt->signature))
            return true;
        has_named_key = true;
        has_fitting_key |= jwt_key_fits(key, jwt->algorithm);
    }
    if (!has_named_key)
        return error_set(err, "the JWT names a key, `%.100s`, that this app does not have",
                         jwt->key_id);
    return has_fitting_key ? error_set(err, "the JWT's signature is wrong")
                           : error_set(err, "the JWT's algorithm, %s, does not fit the key", name);
}

static bool check_times(const json_t *claims, int64_t wall_ms, struct error *err)
{
    double now_s = (double)wall_ms / SECOND_MS;
    const json_t *expiry = json_object_get(claims, "exp");
    const json_t *start = json_object_get(claims, "nbf");
    if (!json_is_number(expiry))
        return error_set(err, "the JWT must say when it expires, in `exp`");
    if (now_s >= json_number_value(expiry) + LEEWAY_SECONDS)
        return error_set(err, "the JWT has expired");
    return start == NULL ||
           (json_is_number(start) && now_s >= json_number_value(start) - LEEWAY_SECONDS) ||
           error_set(err, "the JWT is not valid yet, by its `nbf`");
}

static bool has_audience(const json_t *claims, const char *audience)
{
    const json_t *value = json_object_get(claims, "aud");
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (text_equal(json_string_value(json_array_get(value, i)), audience))
            return true;
    }
    return text_equal(json_string_value(value), audience);
}

bool jwt_check(struct identity *identity, struct arena *arena, const struct jwt *jwt,
               struct jwt_keys keys, const struct jwt_login *rules, int64_t wall_ms,
               struct error *err)
{
    if (!check_signature(jwt, keys, rules, err))
        return false;
    auto_json json_t *claims = parse_object(&jwt->payload);
    if (claims == NULL)
        return error_set(err, "the JWT's claims are not a JSON object");
    if (!check_times(claims, wall_ms, err))
        return false;
    if (rules->issuer != NULL && !text_equal(json_get_string(claims, "iss", NULL), rules->issuer))
        return error_set(err, "the JWT's `iss` is not this app's login.jwt.issuer");
    if (rules->audience != NULL && !has_audience(claims, rules->audience))
        return error_set(err, "the JWT's `aud` does not hold this app's login.jwt.audience");

    struct identity_source source = {claims, &jwt->payload, rules->player_claim,
                                     rules->nickname_claim};
    return identity_read(identity, arena, &source, err) || error_wrap(err, "the JWT");
}

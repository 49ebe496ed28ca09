#include "model/ticket.h"

#include <sodium/crypto_sign.h>
#include <string.h>

#include "base/base64.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/text.h"

#define ALGORITHM "EdDSA"

enum {
    /* A key's id is the start of the key. */
    KEY_ID_LENGTH = 12,
};

void ticket_signer_init(struct ticket_signer *signer, const unsigned char seed[TICKET_SEED_BYTES])
{
    unsigned char key[crypto_sign_PUBLICKEYBYTES];
    crypto_sign_seed_keypair(key, signer->secret, seed);
    auto_buffer struct buffer text = {0};
    base64url_encode(&text, key, sizeof(key));
    text_copy(signer->key.text, sizeof(signer->key.text), text.data);
}

static void write_claims(struct buffer *json, const struct ticket *ticket)
{
    json_open_object(json, NULL);
    json_put_string(json, "iss", "lodge");
    json_put_string(json, "aud", ticket->app);
    json_put_string(json, "sub", ticket->player);
    json_put_string(json, "jti", ticket->id);
    json_put_int(json, "iat", ticket->issued_at_s);
    json_put_int(json, "exp", ticket->expires_at_s);
    json_put_string(json, "room", ticket->room);
    json_put_string(json, "room_id", ticket->room_id);
    json_put_int(json, "run", (int64_t)ticket->run);
    if (ticket->nickname != NULL)
        json_put_string(json, "nickname", ticket->nickname);
    if (ticket->data != NULL)
        json_put_raw(json, "data", ticket->data);
    json_close_object(json);
}

void ticket_sign(struct buffer *out, const struct ticket_signer *signer,
                 const struct ticket *ticket)
{
    size_t start = out->length;
    auto_buffer struct buffer json = {0};
    buffer_format(&json, "{\"alg\":\"" ALGORITHM "\",\"typ\":\"JWT\",\"kid\":\"%.*s\"}",
                  KEY_ID_LENGTH, signer->key.text);
    base64url_encode(out, json.data, json.length);

    buffer_truncate(&json, 0);
    write_claims(&json, ticket);
    buffer_append_char(out, '.');
    base64url_encode(out, json.data, json.length);

    unsigned char signature[crypto_sign_BYTES];
    crypto_sign_detached(signature, NULL, (const unsigned char *)out->data + start,
                         out->length - start, signer->secret);
    buffer_append_char(out, '.');
    base64url_encode(out, signature, sizeof(signature));
}

/* The header is never read: there is one key and one algorithm, whatever it says. */
static bool is_signed(const char *text, const char *signature_text, const struct ticket_key *key)
{
    auto_buffer struct buffer signature = {0};
    auto_buffer struct buffer key_bytes = {0};
    return base64url_decode(&signature, signature_text, strlen(signature_text)) &&
           base64url_decode(&key_bytes, key->text, strlen(key->text)) &&
           signature.length == crypto_sign_BYTES &&
           key_bytes.length == crypto_sign_PUBLICKEYBYTES &&
           crypto_sign_verify_detached(
               (const unsigned char *)signature.data, (const unsigned char *)text,
               (size_t)(signature_text - 1 - text), (const unsigned char *)key_bytes.data) == 0;
}

static bool read_claims(struct ticket *ticket, struct arena *arena, const char *text, size_t length)
{
    auto_buffer struct buffer json = {0};
    struct error ignored;
    auto_json json_t *claims = base64url_decode(&json, text, length)
                                   ? json_parse(buffer_text(&json), json.length, &ignored)
                                   : NULL;
    if (!json_is_object(claims))
        return false;

    struct json_span data = json_member_span(json.data, json.length, "data");
    *ticket = (struct ticket){
        .id = arena_string(arena, json_get_string(claims, "jti", "")),
        .app = arena_string(arena, json_get_string(claims, "aud", "")),
        .player = arena_string(arena, json_get_string(claims, "sub", "")),
        .nickname = arena_string(arena, json_get_string(claims, "nickname", NULL)),
        .room = arena_string(arena, json_get_string(claims, "room", "")),
        .room_id = arena_string(arena, json_get_string(claims, "room_id", "")),
        .run = (uint64_t)json_get_int(claims, "run", 0),
        .issued_at_s = json_get_int(claims, "iat", 0),
        .expires_at_s = json_get_int(claims, "exp", 0),
        .data = data.text == NULL ? NULL : arena_string_bytes(arena, data.text, data.length),
    };
    return true;
}

enum ticket_verdict ticket_read(struct ticket *ticket, struct arena *arena, const char *text,
                                const struct ticket_key *key)
{
    const char *first_dot = strchr(text, '.');
    const char *second_dot = first_dot == NULL ? NULL : strchr(first_dot + 1, '.');
    if (second_dot == NULL || strlen(text) > TICKET_MAX_BYTES)
        return TICKET_MALFORMED;
    if (!is_signed(text, second_dot + 1, key))
        return TICKET_FORGED;
    return read_claims(ticket, arena, first_dot + 1, (size_t)(second_dot - first_dot - 1))
               ? TICKET_GENUINE
               : TICKET_MALFORMED;
}

void ticket_key_write(struct buffer *out, const char *json_key, const struct ticket_key *key)
{
    json_open_object(out, json_key);
    json_put_string(out, "kty", "OKP");
    json_put_string(out, "crv", "Ed25519");
    json_put_string(out, "alg", ALGORITHM);
    json_put_string(out, "use", "sig");
    json_put_bytes(out, "kid", key->text, strnlen(key->text, KEY_ID_LENGTH));
    json_put_string(out, "x", key->text);
    json_close_object(out);
}

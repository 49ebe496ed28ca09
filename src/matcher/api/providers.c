/* Asks Steam, the studio's keys or its login hook who a credential belongs to. */
#include "base/text.h"
#include "matcher/api/input.h"
#include "matcher/api/login.h"
#include "matcher/auth/jwt.h"
#include "matcher/auth/steam.h"
#include "matcher/core/secret.h"
#include "matcher/events/webhook.h"

/* Fails the call, and returns NULL, if it is not set. */
static const char *require_secret(struct login *login, const char *name)
{
    const struct call *call = login->inquiry.call;
    const struct secret_value *secret = secret_find(call_core(call), call->app, name);
    if (secret != NULL)
        return secret->row.value;
    struct error err;
    error_write(&err, "the secret %s is not set; run `lodge secret set %s %s`", name, call->app,
                name);
    inquiry_fail(&login->inquiry, &err);
    return NULL;
}

static bool has_steam(const struct login_rules *rules)
{
    return rules->steam.app_id != 0;
}

static void on_steam_reply(struct inquiry *inquiry, const struct fetch_reply *reply)
{
    struct login *login = container_of(inquiry, struct login, inquiry);
    const struct login_rules *rules = login_require_rules(login);
    if (rules == NULL)
        return;
    struct identity identity;
    struct error err;
    login_finish(login, steam_judge(&identity, &inquiry->call->arena, &rules->steam, reply, &err),
                 &identity, &err);
}

static void ask_steam(struct login *login, const struct app *app)
{
    const struct steam_login *steam = &app->live->manifest->login.steam;
    struct error err;
    if (!steam_check_ticket(login->credential, &err)) {
        login_finish(login, LOGIN_REFUSED, NULL, &err);
        return;
    }
    const char *key = require_secret(login, steam->key_name);
    if (key == NULL)
        return;
    struct fetch_request request =
        steam_request(&login->inquiry.call->arena, steam, key, login->credential);
    inquiry_send(&login->inquiry, &request, on_steam_reply);
}

static bool has_jwt(const struct login_rules *rules)
{
    return rules->jwt.is_on;
}

static void judge_jwt(struct login *login, const struct jwt_login *rules, const struct jwt *jwt,
                      struct jwt_keys keys)
{
    struct identity identity;
    struct error err;
    bool is_valid =
        jwt_check(&identity, &login->inquiry.call->arena, jwt, keys, rules, clock_wall_ms(), &err);
    login_finish(login, is_valid ? LOGIN_ACCEPTED : LOGIN_REFUSED, &identity, &err);
}

static void judge_by_own_key(struct login *login, const struct jwt_login *rules,
                             const struct jwt *jwt)
{
    const char *secret = NULL;
    if (rules->secret_name != NULL && (secret = require_secret(login, rules->secret_name)) == NULL)
        return;
    auto_jwt_key struct jwt_key key = {0};
    if (secret != NULL ? jwt_key_from_secret(&key, secret)
                       : jwt_key_from_der(&key, rules->public_key, rules->public_key_bytes)) {
        judge_jwt(login, rules, jwt, (struct jwt_keys){.items = &key, .count = 1});
        return;
    }
    struct error err;
    error_write(&err, "login.jwt.public_key must be RSA of 2048 to 8192 bits, P-256, P-384 or "
                      "Ed25519");
    inquiry_fail(&login->inquiry, &err);
}

static void on_hangup(struct http_request *request, void *context)
{
    struct login *login = context;
    list_remove(&login->wait.node);
    inquiry_abandon(&login->inquiry);
}

static void check_jwt(struct login *login, const struct jwt_login *rules, bool may_wait)
{
    struct call *call = login->inquiry.call;
    struct key_sets *sets = call->api->parts.key_sets;
    auto_jwt struct jwt jwt = {0};
    struct jwt_keys keys;
    struct error err;
    if (!jwt_parse(&jwt, login->credential, &err))
        login_finish(login, LOGIN_REFUSED, NULL, &err);
    else if (rules->jwks_url == NULL)
        judge_by_own_key(login, rules, &jwt);
    else if (may_wait && key_sets_await(sets, rules->jwks_url, jwt.key_id, &login->wait))
        http_on_hangup(call->request, on_hangup, login);
    else if (key_sets_get(sets, rules->jwks_url, jwt.key_id, &keys, &err))
        judge_jwt(login, rules, &jwt, keys);
    else
        inquiry_fail(&login->inquiry, &err);
}

static void on_keys_fetched(struct key_wait *wait)
{
    struct login *login = container_of(wait, struct login, wait);
    http_on_hangup(login->inquiry.call->request, NULL, NULL);
    const struct login_rules *rules =
        call_resume(login->inquiry.call) ? login_require_rules(login) : NULL;
    if (rules != NULL)
        check_jwt(login, &rules->jwt, false);
}

static void ask_jwt(struct login *login, const struct app *app)
{
    login->wait.on_fetched = on_keys_fetched;
    check_jwt(login, &app->live->manifest->login.jwt, true);
}

static bool has_hook(const struct login_rules *rules)
{
    return rules->hook.url != NULL;
}

static enum login_verdict judge_hook_reply(struct identity *identity, struct arena *arena,
                                           const struct fetch_reply *reply, struct error *err)
{
    auto_json json_t *body = json_parse(buffer_text(&reply->body), reply->body.length, err);
    const char *reason = json_get_string(body, "reason", NULL);
    bool is_success = reply->status / 100 == 2;
    bool says_no = json_is_false(json_object_get(body, "allow")) ||
                   (reason != NULL && input_member(body, "player") == NULL);
    if (reply->status == 401 || reply->status == 403 || (is_success && says_no))
        return login_verdict(LOGIN_REFUSED, err, "%s",
                             reason ?: "the game refuses that credential");
    if (!is_success)
        return login_verdict(LOGIN_UNDECIDED, err, "it answered with status %d", reply->status);

    struct identity_source source = {body, &reply->body, "player", "nickname"};
    if (identity_read(identity, arena, &source, err))
        return LOGIN_ACCEPTED;
    error_write_context(err, "in its answer");
    return LOGIN_UNDECIDED;
}

static void on_hook_reply(struct inquiry *inquiry, const struct fetch_reply *reply)
{
    struct identity identity;
    struct error err;
    login_finish(container_of(inquiry, struct login, inquiry),
                 judge_hook_reply(&identity, &inquiry->call->arena, reply, &err), &identity, &err);
}

static void ask_hook(struct login *login, const struct app *app)
{
    auto_buffer struct buffer body = {0};
    json_open_object(&body, NULL);
    json_put_string(&body, "app", app->row.name);
    json_put_string(&body, "credential", login->credential);
    json_put_string(&body, "nickname", login->nickname);
    json_close_object(&body);

    struct webhook webhook = {
        .app = app,
        .hook = &app->live->manifest->login.hook,
        .kind = "login",
        .body = body.data,
    };
    struct fetch_request request = webhook_request(&login->inquiry.call->arena, &webhook);
    inquiry_send(&login->inquiry, &request, on_hook_reply);
}

static const struct provider {
    const char *name;
    const char *service;
    bool (*is_on)(const struct login_rules *rules);
    void (*ask)(struct login *login, const struct app *app);
} providers[] = {
    {"steam", "Steam", has_steam, ask_steam},
    {"jwt", "the source of JWT keys", has_jwt, ask_jwt},
    {"hook", "the login hook", has_hook, ask_hook},
};

void providers_ask(struct login *login, const struct app *app, const char *provider)
{
    auto_buffer struct buffer offered = {0};
    for (const struct provider *one = providers; one < providers + ARRAY_LENGTH(providers); one++) {
        if (!one->is_on(&app->live->manifest->login))
            continue;
        if (text_equal(one->name, provider)) {
            login->inquiry.service = one->service;
            one->ask(login, app);
            return;
        }
        buffer_format(&offered, "%s%s", offered.length == 0 ? "" : ", ", one->name);
    }
    call_fail(login->inquiry.call, 400, "unknown_provider",
              "this app has no provider `%.100s`; its manifest's `login` has %s", provider,
              offered.length == 0 ? "none" : offered.data);
}

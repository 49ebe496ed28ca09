/* The routes that concern the installation as a whole. */
#include "base/text.h"
#include "matcher/api/input.h"
#include "matcher/api/plain_text.h"
#include "matcher/api/routes.h"
#include "matcher/api/views.h"
#include "model/names.h"

/* docs/openapi.json; see lodge_embed. */
extern const char openapi_json[];

void system_show_health(struct call *call)
{
    if (call->api->has_own_cluster && links_own(call->api->parts.links) == 0) {
        call_fail(call, 503, "no_cluster", "Lodge's own cluster has not joined yet");
        return;
    }
    json_open_object(&call->reply, NULL);
    json_put_string(&call->reply, "status", "ok");
    json_close_object(&call->reply);
    call_reply(call, 200);
}

void system_show_openapi(struct call *call)
{
    http_reply(call->request, 200, JSON_TYPE, openapi_json, strlen(openapi_json));
    call_free(call);
}

void system_accept_link(struct call *call)
{
    if (!plain_text_admit_link(call))
        return;
    links_accept(call->api->parts.links, call->request, call->caller.is_own_cluster);
    call_free(call);
}

static bool read_token_request(const json_t *body, enum scope *scope, const char **app,
                               struct error *err)
{
    int index =
        text_index(scope_names, ARRAY_LENGTH(scope_names), json_get_string(body, "scope", NULL));
    if (index < 0)
        return error_set(err, "scope must be admin, backend, cluster or edge");
    *scope = (enum scope)index;
    if (!input_string(body, "app", app, err) || (*app != NULL && !name_check("app", *app, err)))
        return false;
    return *app == NULL || *scope == SCOPE_ADMIN || *scope == SCOPE_BACKEND ||
           error_set(err, "a token of scope %s serves every app, and cannot be tied to one",
                     scope_names[*scope]);
}

void system_create_token(struct call *call)
{
    enum scope scope;
    const char *app = NULL;
    struct error err;
    if (!read_token_request(call->body, &scope, &app, &err)) {
        call_fail_invalid(call, &err);
        return;
    }

    struct token_text text = token_text_random(call->api->parts.pin);
    const struct token *token =
        core_create_token(call_core(call), clock_now(), token_hash_of(text.text).text, scope, app,
                          call->caller.actor);

    struct buffer *out = &call->reply;
    json_open_object(out, NULL);
    json_put_string(out, "id", token->row.id.text);
    json_put_string(out, "token", text.text);
    json_put_string(out, "scope", scope_names[scope]);
    json_put_string(out, "app", app);
    json_put_time(out, "created_at", token->row.created_at_ms);
    json_close_object(out);
    http_add_header(call->request, "Cache-Control", "no-store");
    call_reply_after(call, 201, token->record.batch);
}

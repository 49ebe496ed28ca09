#include "matcher/api/access.h"

#include <sodium/utils.h>

#include "base/text.h"
#include "matcher/api/routes.h"
#include "matcher/core/token.h"

static bool identify(struct call *call, const char *presented, enum scope *scope)
{
    const struct api *api = call->api;
    struct token_hash hash = token_hash_of(presented);
    if (api->has_own_cluster && sodium_memcmp(&hash, &api->own_cluster_hash, sizeof(hash)) == 0) {
        call->caller.is_own_cluster = true;
        *scope = SCOPE_CLUSTER;
        return true;
    }

    const struct token *token = token_find(call_core(call), hash.text);
    if (token == NULL)
        return false;
    call->caller.actor = arena_format(&call->arena, "token:%s", token->row.id.text);
    call->caller.app = arena_string(&call->arena, token->row.app);
    call->caller.scope = scope_names[token->row.scope];
    *scope = token->row.scope;
    return true;
}

static const char *describe(enum access access)
{
    return access == ACCESS_BACKEND   ? "a backend or admin"
           : access == ACCESS_CLUSTER ? "a cluster"
                                      : "an admin";
}

bool access_check(struct call *call)
{
    const struct route *route = call->route;
    if (route->access == ACCESS_ANYONE)
        return true;

    const char *presented = http_bearer_token(call->request);
    enum scope scope;
    if (presented == NULL)
        call_fail(call, 401, "unauthorized", "send a token, as `Authorization: Bearer TOKEN`");
    else if (!identify(call, presented, &scope))
        call_fail(call, 401, "unauthorized", "this matcher does not know that token");
    else if ((route->access & 1U << scope) == 0)
        call_fail(call, 403, "forbidden", "this needs %s token, and that one's scope is %s",
                  describe(route->access), scope_names[scope]);
    else if (call->caller.app != NULL &&
             (route->spans_apps || (call->app != NULL && !text_equal(call->app, call->caller.app))))
        call_fail(call, 403, "forbidden", "that token is only for the app %s", call->caller.app);
    else
        return true;
    return false;
}

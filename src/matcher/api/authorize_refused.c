/* Refuses apps that ask for the hook. Delete this file when authorize.c joins the build. */
#include "matcher/api/authorize.h"
#include "matcher/core/app.h"

void authorize(struct call *call, const struct question *question,
               void (*on_allowed)(struct call *call, const char *data))
{
    const struct app *app = app_find(call_core(call), call->app);
    if (app != NULL && app->live != NULL && app->live->manifest->hooks.authorize.url != NULL)
        call_fail(call, 503, "hook_unavailable", "authorisation hooks are not built yet");
    else
        on_allowed(call, NULL);
}

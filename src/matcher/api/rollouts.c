/* The routes that choose which releases serve: rollbacks, promotions and tags. */
#include "matcher/api/input.h"
#include "matcher/api/routes.h"
#include "model/names.h"

typedef const struct release *release_choice(struct core *core, struct instant now, const char *app,
                                             uint32_t number, const char *actor,
                                             struct denial *denial);

static void answer(struct call *call, const struct release *release, const struct denial *denial)
{
    if (release == NULL) {
        call_deny(call, denial);
        return;
    }
    view_release(&call->reply, &release->row, call_core(call), DETAIL_FULL);
    call_reply_after_all(call, 200);
}

static void choose_live(struct call *call, release_choice *choose)
{
    uint32_t number = 0;
    struct denial denial;
    if (!input_count(call->body, "release", INT32_MAX, &number, &denial.err))
        call_fail_invalid(call, &denial.err);
    else
        answer(call,
               choose(call_core(call), clock_now(), call->app, number, call->caller.actor, &denial),
               &denial);
}

void rollouts_roll_back(struct call *call)
{
    choose_live(call, core_roll_back);
}

void rollouts_promote(struct call *call)
{
    choose_live(call, core_promote);
}

void rollouts_tag(struct call *call)
{
    uint32_t number = 0;
    struct denial denial;
    if (!tag_name_check(call->subject, &denial.err) ||
        !input_count(call->body, "release", INT32_MAX, &number, &denial.err))
        call_fail_invalid(call, &denial.err);
    else if (number == 0)
        call_fail(call, 400, "invalid_request", "release is missing: give its number");
    else
        answer(call,
               core_tag(call_core(call), clock_now(), call->app, call->subject, number,
                        call->caller.actor, &denial),
               &denial);
}

void rollouts_untag(struct call *call)
{
    struct denial denial;
    if (core_untag(call_core(call), clock_now(), call->app, call->subject, call->caller.actor,
                   &denial))
        call_reply_after_all(call, 204);
    else
        call_deny(call, &denial);
}

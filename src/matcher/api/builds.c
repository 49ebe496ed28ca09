/* The routes that move builds' bytes. Each hands its request to transfer/. */
#include "matcher/api/routes.h"

void builds_list_missing(struct call *call)
{
    transfer_list_missing(call->api->parts.transfers, call->request);
    call_free(call);
}

void builds_put_chunks(struct call *call)
{
    transfer_put_chunks(call->api->parts.transfers, call->request);
    call_free(call);
}

void builds_get_chunks(struct call *call)
{
    transfer_get_chunks(call->api->parts.transfers, call->request);
    call_free(call);
}

void builds_put(struct call *call)
{
    transfer_put_build(call->api->parts.transfers, call->request, call->subject);
    call_free(call);
}

void builds_get(struct call *call)
{
    transfer_get_build(call->api->parts.transfers, call->request, call->subject);
    call_free(call);
}

/* Where a call comes from, which only a --trusted-proxy may say on another's behalf. */
#pragma once

#include "matcher/api/call.h"

/* "203.0.113.7" or "2001:db8::1": the peer's address or, if the peer is a trusted proxy, the
 * right-most one in X-Forwarded-For that is not. It lasts as long as the call. */
const char *call_address(struct call *call);

/* Reads a join, in any of its four ways, from a call. */
#pragma once

#include "matcher/api/call.h"

#define DEFAULT_GROUP "default"

/* What the join points to lasts as long as the call. Fails the call, and returns false, on a
 * request that makes no sense or that the caller may not make. */
bool join_request_read(struct join *join, struct call *call, enum join_way way);

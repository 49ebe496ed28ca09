/* Who a caller is, and whether they may use a route. */
#pragma once

#include "matcher/api/call.h"

/* Fills in the call's `caller`; or fails the call, and returns false. */
bool access_check(struct call *call);

/* Studio tokens that cross a network without TLS. Loopback is no network, and a trusted proxy is
 * taken to have ended TLS itself. */
#pragma once

#include "matcher/api/call.h"

/* For a call with a studio's token. The first such call is warned of in the log. */
void plain_text_notice(struct call *call);
/* Fails the call, and returns false, if the link would be in plain text. */
bool plain_text_admit_link(struct call *call);

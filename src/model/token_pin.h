/* A studio's token is TOKEN_PREFIX and a secret, then a dot and the pin of its matcher's key. It
 * is the same token without those last two. */
#pragma once

/* The prefix lets secret scanners, and people, recognise one. */
#define TOKEN_PREFIX "lodge_"

/* What follows the dot, be it a whole pin or not. NULL for NULL, and for any other token. */
const char *token_pin(const char *token);

#include "model/token_pin.h"

#include <string.h>

#include "base/id.h"
#include "base/text.h"

const char *token_pin(const char *token)
{
    if (token == NULL || !text_starts_with(token, TOKEN_PREFIX))
        return NULL;
    const char *dot = strchr(token, '.');
    return dot != NULL && (size_t)(dot - token) == strlen(TOKEN_PREFIX) + SECRET_LENGTH ? dot + 1
                                                                                        : NULL;
}

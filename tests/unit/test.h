/* cmocka, after the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part)                                    \
    do {                                                               \
        const char *text_ = (text);                                    \
        if (strstr(text_, (part)) == NULL)                             \
            fail_msg("\"%s\" does not contain \"%s\"", text_, (part)); \
    } while (0)

#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Works on a copy, since the arguments may point into the message that is being replaced. */
__attribute__((format(printf, 3, 0))) static void compose(struct error *err, const char *cause,
                                                          const char *format, va_list arguments)
{
    char text[2 * ERROR_MESSAGE_BYTES];
    vsnprintf(text, ERROR_MESSAGE_BYTES + 4, format, arguments);
    if (cause != NULL) {
        size_t length = strlen(text);
        snprintf(text + length, sizeof(text) - length, ": %s", cause);
    }
    text_copy(err->message, sizeof(err->message), text);
}

void error_write(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err, NULL, format, arguments);
    va_end(arguments);
    err->number = 0;
}

void error_write_errno(struct error *err, const char *format, ...)
{
    int number = errno;
    char description[128];
    va_list arguments;
    va_start(arguments, format);
    compose(err, strerror_r(number, description, sizeof(description)), format, arguments);
    va_end(arguments);
    err->number = number;
}

void error_write_context(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err, err->message, format, arguments);
    va_end(arguments);
}

bool error_is_disk_full(const struct error *err)
{
    return err->number == ENOSPC || err->number == EDQUOT;
}

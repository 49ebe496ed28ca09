/* Text for a terminal. Names, labels and logs come from strangers, and must not steer it. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

/* Drops colour and cursor sequences, and spells out every other control character, but for those
 * in `kept`. What is not UTF-8 becomes U+FFFD. */
void terminal_append(struct buffer *out, const char *text, size_t length, const char *kept);

/* How many columns harmless text takes up. */
size_t terminal_width(const char *text);

/* Prints the text, made harmless, and a newline. */
PRINTF_LIKE(2) void terminal_say(FILE *out, const char *format, ...);
#define terminal_warn(...) terminal_say(stderr, "warning: " __VA_ARGS__)

/* Prints JSON text and a newline, with the controls that JSON allows in strings escaped. */
void terminal_print_json(const char *json, size_t length);

/* The word as one argument of a shell command. The caller frees it. */
char *terminal_quote(const char *word);

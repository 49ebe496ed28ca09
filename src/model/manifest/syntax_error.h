/* Says what to do about text that libyaml refused, since its own words rarely do. */
#pragma once

#include <yaml.h>

#include "base/error.h"

/* Fills `err`, and returns the line to blame. */
int syntax_error_explain(const yaml_parser_t *parser, const char *text, struct error *err);

/* The line, from 1, that holds the byte at `offset`. */
int line_at_offset(const char *text, size_t offset);

/* Whether `text` starts with a quotation mark as word processors write them. */
bool starts_with_curly_quote(const char *text);

#define CURLY_QUOTE_ADVICE "curly quotes do not quote here; write straight ones (\" or ')"

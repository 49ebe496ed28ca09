#include "model/manifest/syntax_error.h"

#include <string.h>

#include "base/text.h"

/* The first row that fits gives the advice. */
static const struct hint {
    const char *problem; /* part of libyaml's words */
    const char *on_line; /* part of the line that it stopped at */
    const char *advice;
} hints[] = {
    {"tab character", "", "YAML does not allow tabs here; indent with spaces"},
    {"cannot start any token", "\t", "YAML does not allow tabs here; indent with spaces"},
    {"", "```", "remove this line, which belongs to the page that the text was copied from"},
    {"", "“", CURLY_QUOTE_ADVICE},
    {"", "‘", CURLY_QUOTE_ADVICE},
    {"escape", "",
     "between double quotes a backslash starts an escape; use single quotes, or write `\\\\`"},
    {"expected ',' or", "${",
     "inside [ ] or { }, put quotes around a value that holds a variable, like \"${PORT}\"; and "
     "check the commas and the closing bracket"},
    {"expected ',' or ']'", "", "a comma or the closing `]` is missing"},
    {"expected ',' or '}'", "", "a comma or the closing `}` is missing"},
    {"unexpected end of stream", "", "a quote is never closed"},
    {"mapping values are not allowed", "",
     "check the indentation and that a space follows each key's colon, and put quotes around a "
     "value that holds `: `"},
    {"expected ':'", "", "write each key as `key: value`, with a space after the colon"},
    {"", "",
     "check the indentation, and put quotes around the whole of a value that starts with a quote, "
     "a bracket or one of * & ! % @ `"},
};

int line_at_offset(const char *text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset && text[i] != '\0'; i++)
        line += text[i] == '\n';
    return line;
}

bool starts_with_curly_quote(const char *text)
{
    return text_starts_with(text, "“") || text_starts_with(text, "”") ||
           text_starts_with(text, "„") || text_starts_with(text, "‘") ||
           text_starts_with(text, "’");
}

static char *copy_line(const char *text, size_t index)
{
    for (const char *end; index > 0 && (end = strchr(text, '\n')) != NULL; index--)
        text = end + 1;
    return string_copy_bytes(text, strcspn(text, "\n"));
}

/* What was opened and never closed is noticed late, so blame the line that opened it. */
static size_t index_to_blame(const yaml_parser_t *parser, const char *text)
{
    auto_free char *line = copy_line(text, parser->problem_mark.line);
    bool is_left_open = strstr(parser->problem, "expected ':'") != NULL ||
                        strstr(parser->problem, "end of stream") != NULL ||
                        (strstr(parser->problem, "expected ','") != NULL && !strstr(line, "${"));
    return is_left_open ? parser->context_mark.line : parser->problem_mark.line;
}

int syntax_error_explain(const yaml_parser_t *parser, const char *text, struct error *err)
{
    if (parser->problem == NULL)
        abort(); /* libyaml ran out of memory */
    if (parser->error == YAML_READER_ERROR) {
        error_write(err, "this line holds an invisible control character (U+%04X); remove it",
                    (unsigned)parser->problem_value);
        return line_at_offset(text, parser->problem_offset);
    }

    size_t index = index_to_blame(parser, text);
    auto_free char *line = copy_line(text, index);
    const struct hint *hint = hints;
    while (strstr(parser->problem, hint->problem) == NULL || strstr(line, hint->on_line) == NULL)
        hint++;
    error_write(err, "not valid YAML (%s): %s", parser->problem, hint->advice);
    return (int)index + 1;
}

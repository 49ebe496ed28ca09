/* A manifest's POSIX extended regular expression, matched against the lines of a log. */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "keeper/lines.h"

/* Zeroed matches nothing. */
struct pattern {
    bool is_set;
    regex_t plain;
    bool has_one_pass;
    regex_t one_pass;
};

/* `source` may be NULL. */
bool pattern_init(struct pattern *pattern, const char *source, struct error *err);
/* A line that was printed in pieces matches by its last piece, or as a whole. */
bool pattern_matches(const struct pattern *pattern, const struct line *line);
void pattern_fini(struct pattern *pattern);

/* One day under both policies, as an SVG. */
#pragma once

#include <stdio.h>

#include "outcome.h"

void plot_write(FILE *out, const struct outcome *lodge, const struct outcome *fixed,
                size_t buffer_size);

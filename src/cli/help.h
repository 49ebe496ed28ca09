/* Help, written from the tables of commands and flags. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

/* `commands` ends with NULL. */
void help_print_overview(FILE *out, const struct command *const *commands);
void help_print_command(FILE *out, const struct command *command);
/* The one line that starts "Usage:". */
void help_print_usage(FILE *out, const struct command *command);

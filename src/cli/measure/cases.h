/* The types and shapes that --type and --shape ask for, or else the built-in ones. */
#ifndef CLI_CASES_H
#define CLI_CASES_H

#include "cli/arguments.h"

typedef struct cli_case {
    clinear_type type;
    cli_shape shape;
} cli_case;

/* False past the last. */
bool cli_case_at(const cli_arguments *arguments, size_t index, cli_case *found);
size_t cli_case_count(const cli_arguments *arguments);

#endif

/* The work that --work names, for programs whose models do not tell of it. */
#ifndef CLI_NAMED_H
#define CLI_NAMED_H

#include "cases/case.h"
#include "cli/arguments.h"

/* False past the last. The job has no numerics yet. */
bool cli_named_work_at(const cli_arguments *arguments, size_t index, cln_work *work);

#endif

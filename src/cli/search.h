/* The kernels worth trying next, given the best so far. It knows their names only as text. */
#ifndef CLI_SEARCH_H
#define CLI_SEARCH_H

#include <stdbool.h>
#include <stddef.h>

enum { CLI_KERNEL_SIZE = 128, CLI_MAX_TRIES = 256 };

typedef struct cli_search {
    char tried[CLI_MAX_TRIES][CLI_KERNEL_SIZE];
    size_t count;
} cli_search;

/* Offers `best` with one number doubled or halved, then the library's other kernels of the same
 * strategy; never the same one twice. NULL when none is left. */
const char *cli_search_next(cli_search *search, const char *best);

#endif

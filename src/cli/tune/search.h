/* The kernels that are worth trying on a task, likeliest first. */
#ifndef CLI_SEARCH_H
#define CLI_SEARCH_H

#include "cli/model/workload.h"

enum { CLI_MOST_OFFERS = 512 };

/* It begins as zeros. */
typedef struct cli_search {
    uint64_t offered[CLI_MOST_OFFERS]; /* hashes */
    size_t count;
} cli_search;

/* Whether the kernel suits the task and is new. It is then counted as offered. */
bool cli_search_offer(cli_search *search, const cli_task *task, const cln_profile *profile,
                      const cln_kernel *kernel);

/* In turn: what other classes of device get, `best` with one number doubled or halved, all other
 * kernels that some rule has for so many rows, and `best` with two numbers changed. False when none
 * is left. */
bool cli_search_next(cli_search *search, const cli_task *task, const cln_profile *profile,
                     const cln_kernel *best, cln_kernel *next);

#endif

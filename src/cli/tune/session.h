/* A search runs in a child process, since a kernel may hang or take the driver down. All that it
 * has found is in memory that it shares with its parent, which then starts another to carry on. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/model/stand.h"
#include "cli/tune/search.h"
#include "device/attempts.h"
#include "device/verdicts.h"

#include <signal.h>

typedef struct cli_standing {
    cli_timing first; /* of the kernel that it began with */
    cln_kernel best;
    double gain; /* of the second over the first */
    double seconds;
    size_t tried;
    bool is_done;
    cli_search search;
} cli_standing;

typedef struct cli_session {
    const cli_arguments *arguments;
    const cli_model *model; /* NULL for work that the arguments name */
    clinear_numerics numerics;
    double start, end;
    volatile sig_atomic_t is_interrupted;

    /* These are the children's to write. */
    char device[CLN_NAME_SIZE];
    cli_workload workload;
    size_t timed; /* the first so many tasks have a standing */
    bool has_searched;
    cli_standing standings[CLI_MOST_TASKS];

    /* The candidate that is on the device, if its title is not empty. */
    cln_title suspect;
    cln_bar bar;
    cln_attempt attempt;

    bool has_ended;
    clinear_error error; /* why, if it has */
} cli_session;

/* The child's part. SIGALRM ends it if a kernel hangs. */
clinear_status cli_search_in_session(cli_session *session, clinear_error *error);

/* The microseconds of all tasks that have a standing: at first, or with their best kernels. */
cli_costs cli_session_costs(const cli_session *session, bool is_tuned);

#endif

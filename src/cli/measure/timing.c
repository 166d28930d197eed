#include "cli/measure/timing.h"

#include <stdlib.h>

enum { ROUNDS = 5 };

static clinear_status run_round(const cli_timed *timed, uint64_t calls, uint64_t *turn,
                                double *seconds, clinear_error *error)
{
    double start = cln_seconds();
    for (uint64_t i = 0; i < calls; i++)
        CLI_TRY(timed->start(timed->data, (*turn)++, error));
    CLI_TRY(timed->wait(timed->data, error));
    *seconds = cln_seconds() - start;
    return CLINEAR_OK;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

clinear_status cli_time_in_rounds(const cli_timed *timed, double round_seconds,
                                  double *microseconds, clinear_error *error)
{
    /* The first call may build; the next ones find how many fill a round. */
    uint64_t calls = 1, turn = 0;
    double seconds[ROUNDS];
    CLI_TRY(run_round(timed, calls, &turn, seconds, error));
    for (;; calls *= 2) {
        CLI_TRY(run_round(timed, calls, &turn, seconds, error));
        if (seconds[0] >= round_seconds)
            break;
    }
    for (int round = 0; round < ROUNDS; round++)
        CLI_TRY(run_round(timed, calls, &turn, &seconds[round], error));
    qsort(seconds, ROUNDS, sizeof *seconds, by_value);
    *microseconds = seconds[ROUNDS / 2] * 1e6 / (double)calls;
    return CLINEAR_OK;
}

/* Rounds so long that starting and waiting for one do not show. */
clinear_status cli_time(const cli_timed *timed, double *microseconds, clinear_error *error)
{
    return cli_time_in_rounds(timed, 0.02, microseconds, error);
}

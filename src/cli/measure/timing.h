/* Wall time per call, by the method of docs/performance.md. */
#ifndef CLI_TIMING_H
#define CLI_TIMING_H

#include "base/host.h"
#include "cli/failure.h"

typedef struct cli_timed {
    /* Starts one call. `turn` counts up through all rounds, to choose the weights by. */
    clinear_status (*start)(void *data, uint64_t turn, clinear_error *error);
    /* Waits for every call so far. */
    clinear_status (*wait)(void *data, clinear_error *error);
    void *data;
} cli_timed;

/* The median of five rounds of back-to-back calls, after a warm-up. */
clinear_status cli_time(const cli_timed *timed, double *microseconds, clinear_error *error);

clinear_status cli_time_in_rounds(const cli_timed *timed, double round_seconds,
                                  double *microseconds, clinear_error *error);

/* `action` completes "cannot ...". */
static inline clinear_status cli_driver(cl_int code, const char *action, clinear_error *error)
{
    return code == CL_SUCCESS ? CLINEAR_OK
                              : CLI_FAIL(error, "cannot %s: OpenCL error %d", action, code);
}

#endif

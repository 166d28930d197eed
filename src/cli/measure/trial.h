/* Products of random activations with some matrices: planned, checked and timed. */
#ifndef CLI_TRIAL_H
#define CLI_TRIAL_H

#include "cli/measure/answer.h"

typedef struct cli_trial {
    clinear_context *context;
    const cli_matrices *matrices;
    uint64_t m;
    clinear_numerics numerics; /* of the plans */

    float *x, *y;
    cl_mem x_buffer, y_buffer;
    clinear_chunk scratch; /* which the plans share, if they may round */
    clinear_plan **plans;  /* one for each matrix */
    cli_answer answer;
    const uint8_t *answered; /* the weights that `answer` is for */
} cli_trial;

/* Close the trial even if this fails. */
clinear_status cli_trial_open(cli_trial *trial, clinear_context *context,
                              const cli_matrices *matrices, uint64_t m, clinear_error *error);
void cli_trial_close(cli_trial *trial);

/* Replaces the plans. `kernel` may be NULL. */
clinear_status cli_trial_plan(cli_trial *trial, const char *kernel, clinear_numerics numerics,
                              clinear_error *error);

/* Fills y with NaN, on the host and on the device. */
clinear_status cli_trial_poison(cli_trial *trial, clinear_error *error);
clinear_status cli_trial_read(cli_trial *trial, clinear_error *error);

/* The error of the host's y, as a product with one of the matrices. */
clinear_status cli_trial_judge(cli_trial *trial, size_t matrix, double *wrongness,
                               clinear_error *error);

/* Poisons, runs, reads and judges. */
clinear_status cli_trial_check(cli_trial *trial, size_t matrix, double *wrongness,
                               clinear_error *error);

static inline bool cli_trial_accepts(const cli_trial *trial, double wrongness)
{
    return wrongness <= cli_tolerance(trial->numerics, trial->matrices->k);
}

/* The two halves of a cli_timed whose data is a trial. */
clinear_status cli_trial_start(void *data, uint64_t turn, clinear_error *error);
clinear_status cli_trial_wait(void *trial, clinear_error *error);
clinear_status cli_trial_time(cli_trial *trial, double *microseconds, clinear_error *error);

static inline const char *cli_trial_kernel(const cli_trial *trial)
{
    return clinear_plan_kernel(trial->plans[0]);
}

#endif

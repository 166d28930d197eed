#include "cli/measure/trial.h"

#include "base/sizes.h"
#include "cli/measure/timing.h"
#include "cli/measure/watch.h"
#include "cli/print.h"
#include "format/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static clinear_status make_array(const cli_trial *trial, uint64_t columns, float **values,
                                 cl_mem *buffer, clinear_error *error)
{
    uint64_t bytes = cln_mul(cln_mul(trial->m, columns), sizeof **values);
    uint64_t most = clinear_context_device(trial->context)->max_allocation_bytes;
    if (bytes > most)
        return CLI_FAIL(
            error,
            "%" PRIu64 " x %" PRIu64
            " floats are more than the device's largest buffer, %s: choose a smaller --shape",
            trial->m, columns, cli_bytes(most).text);
    if (!(*values = malloc(cln_size(bytes))))
        return CLI_NO_MEMORY(error);
    cl_int code;
    *buffer = clCreateBuffer(clinear_context_cl(trial->context), CL_MEM_READ_WRITE, cln_size(bytes),
                             NULL, &code);
    return cli_driver(code, "allocate a buffer", error);
}

static clinear_status upload(const cli_trial *trial, cl_mem buffer, const float *values,
                             uint64_t columns, clinear_error *error)
{
    return cli_driver(clEnqueueWriteBuffer(clinear_context_queue(trial->context), buffer, CL_TRUE,
                                           0, cln_size(trial->m * columns * sizeof *values), values,
                                           0, NULL, NULL),
                      "write to the device", error);
}

clinear_status cli_trial_open(cli_trial *trial, clinear_context *context,
                              const cli_matrices *matrices, uint64_t m, clinear_error *error)
{
    *trial = (cli_trial){.context = context, .matrices = matrices, .m = m};
    if (!(trial->plans = calloc(matrices->count, sizeof *trial->plans)))
        return CLI_NO_MEMORY(error);
    CLI_TRY(make_array(trial, matrices->k, &trial->x, &trial->x_buffer, error));
    CLI_TRY(make_array(trial, matrices->n, &trial->y, &trial->y_buffer, error));
    uint64_t state = m;
    for (uint64_t i = 0; i < m * matrices->k; i++)
        trial->x[i] = cln_random_float(&state);
    return upload(trial, trial->x_buffer, trial->x, matrices->k, error);
}

void cli_trial_close(cli_trial *trial)
{
    /* Queued work may still be reading a mapped file. */
    if (trial->context)
        clFinish(clinear_context_queue(trial->context));
    for (size_t i = 0; trial->plans && i < trial->matrices->count; i++)
        clinear_plan_free(trial->plans[i]);
    if (trial->x_buffer)
        clReleaseMemObject(trial->x_buffer);
    if (trial->y_buffer)
        clReleaseMemObject(trial->y_buffer);
    if (trial->scratch.buffer)
        clReleaseMemObject(trial->scratch.buffer);
    free(trial->plans);
    free(trial->x);
    free(trial->y);
    free(trial->answer.samples);
    *trial = (cli_trial){0};
}

/* Two bytes for each value, of rows that are padded to a tile's. */
static clinear_status make_scratch(cli_trial *trial, clinear_error *error)
{
    enum { TILE_SIDE = 256 };
    uint64_t bytes =
        cln_min(2 * cln_round_up(trial->m, TILE_SIDE) * (trial->matrices->k + TILE_SIDE),
                clinear_context_device(trial->context)->max_allocation_bytes);
    cl_int code;
    trial->scratch =
        (clinear_chunk){clCreateBuffer(clinear_context_cl(trial->context), CL_MEM_READ_WRITE,
                                       cln_size(bytes), NULL, &code),
                        0, bytes};
    return cli_driver(code, "allocate a buffer", error);
}

clinear_status cli_trial_plan(cli_trial *trial, const char *kernel, clinear_numerics numerics,
                              clinear_error *error)
{
    trial->numerics = numerics;
    if (numerics == CLINEAR_ROUNDED && !trial->scratch.buffer)
        CLI_TRY(make_scratch(trial, error));
    for (size_t i = 0; i < trial->matrices->count; i++) {
        const clinear_plan_desc desc = {
            .size = sizeof desc,
            .m = trial->m,
            .n = trial->matrices->n,
            .k = trial->matrices->k,
            .x.buffer = trial->x_buffer,
            .w = trial->matrices->at[i].operand,
            .y.buffer = trial->y_buffer,
            .numerics = numerics,
            .kernel = kernel,
            .scratch = trial->scratch,
        };
        clinear_plan_free(trial->plans[i]);
        cli_watch("building", kernel);
        clinear_status status = clinear_plan_create(trial->context, &desc, &trial->plans[i], error);
        cli_watch_end();
        if (status != CLINEAR_OK)
            return status;
    }
    return CLINEAR_OK;
}

clinear_status cli_trial_poison(cli_trial *trial, clinear_error *error)
{
    for (uint64_t i = 0; i < trial->m * trial->matrices->n; i++)
        trial->y[i] = NAN;
    return upload(trial, trial->y_buffer, trial->y, trial->matrices->n, error);
}

clinear_status cli_trial_read(cli_trial *trial, clinear_error *error)
{
    size_t bytes = cln_size(trial->m * trial->matrices->n * sizeof *trial->y);
    return cli_driver(clEnqueueReadBuffer(clinear_context_queue(trial->context), trial->y_buffer,
                                          CL_TRUE, 0, bytes, trial->y, 0, NULL, NULL),
                      "get a result", error);
}

clinear_status cli_trial_judge(cli_trial *trial, size_t matrix, double *wrongness,
                               clinear_error *error)
{
    const uint8_t *w = trial->matrices->at[matrix].data;
    if (trial->answered != w) {
        free(trial->answer.samples);
        trial->answered = NULL;
        CLI_TRY(cli_answer_compute(trial->matrices, w, trial->x, trial->m, &trial->answer, error));
        trial->answered = w;
    }
    *wrongness = cli_answer_error(&trial->answer, trial->y, trial->numerics);
    return CLINEAR_OK;
}

clinear_status cli_trial_start(void *data, uint64_t turn, clinear_error *error)
{
    const cli_trial *trial = data;
    return clinear_plan_enqueue(trial->plans[turn % trial->matrices->count], NULL, 0, NULL, NULL,
                                error);
}

clinear_status cli_trial_check(cli_trial *trial, size_t matrix, double *wrongness,
                               clinear_error *error)
{
    CLI_TRY(cli_trial_poison(trial, error));
    cli_watch("running", cli_trial_kernel(trial));
    clinear_status status = cli_trial_start(trial, matrix, error);
    if (status == CLINEAR_OK)
        status = cli_trial_read(trial, error);
    cli_watch_end();
    return status == CLINEAR_OK ? cli_trial_judge(trial, matrix, wrongness, error) : status;
}

clinear_status cli_trial_wait(void *trial, clinear_error *error)
{
    return cli_driver(clFinish(clinear_context_queue(((cli_trial *)trial)->context)),
                      "finish the work", error);
}

clinear_status cli_trial_time(cli_trial *trial, double *microseconds, clinear_error *error)
{
    cli_watch("running", cli_trial_kernel(trial));
    clinear_status status =
        cli_time(&(cli_timed){cli_trial_start, cli_trial_wait, trial}, microseconds, error);
    cli_watch_end();
    return status;
}

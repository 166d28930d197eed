#include "peers/peer.h"

#include <stdlib.h>

/* Smaller products would show the cache, since these do not rotate their weights. */
enum { LEAST_ROWS = 512 };

static bool x_transposed, w_transposed;
static cl_mem x, w;

static cl_mem upload(const cli_trial *trial, const float *values, size_t rows, size_t columns,
                     bool transposed)
{
    float *stored = malloc(rows * columns * sizeof *stored);
    if (!stored)
        return NULL;
    for (size_t at = 0; at < rows * columns; at++)
        stored[transposed ? at % columns * rows + at / columns : at] = values[at];
    cl_mem buffer = clCreateBuffer(clinear_context_cl(trial->context), CL_MEM_COPY_HOST_PTR,
                                   rows * columns * sizeof *stored, stored, NULL);
    free(stored);
    return buffer;
}

static bool open_form(cli_trial *trial, bool x_form, bool w_form)
{
    if (trial->m < LEAST_ROWS)
        return false;
    x = upload(trial, trial->x, trial->m, trial->matrices->k, x_transposed = x_form);
    w = upload(trial, (const float *)trial->matrices->random, trial->matrices->n,
               trial->matrices->k, w_transposed = w_form);
    return x && w;
}

static bool open_x(cli_trial *trial)
{
    return open_form(trial, true, false);
}

static bool open_w(cli_trial *trial)
{
    return open_form(trial, false, true);
}

static bool open_both(cli_trial *trial)
{
    return open_form(trial, true, true);
}

static clinear_status start(void *data, uint64_t turn, clinear_error *error)
{
    (void)turn;
    const cli_trial *trial = data;
    uint64_t m = trial->m, n = trial->matrices->n, k = trial->matrices->k;
    return clinear_sgemm(
        trial->context, CLINEAR_ROW_MAJOR, x_transposed ? CLINEAR_TRANS : CLINEAR_NO_TRANS,
        w_transposed ? CLINEAR_NO_TRANS : CLINEAR_TRANS, m, n, k, 1, x, 0, x_transposed ? m : k, w,
        0, w_transposed ? n : k, 0, trial->y_buffer, 0, n, NULL, NULL, error);
}

static void close_form(void)
{
    clReleaseMemObject(x);
    clReleaseMemObject(w);
}

#define FORM(name, opener)                                                                         \
    {                                                                                              \
        name, .on_cpu = true, .on_gpu = true, .plain = true, .tolerance = 1e-5, .open = (opener),  \
              .start = start, .wait = cli_trial_wait, .read = cli_trial_read, .close = close_form  \
    }

const peer x_transposed_peer = FORM("clinear, x transposed", open_x);
const peer w_transposed_peer = FORM("clinear, w transposed", open_w);
const peer both_transposed_peer = FORM("clinear, both transposed", open_both);

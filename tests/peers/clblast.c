#include "peers/peer.h"

#define MATRIX cl_mem, size_t, size_t

static int (*CLBlastSgemv)(int, int, size_t, size_t, float, MATRIX, MATRIX, float, MATRIX,
                           cl_command_queue *, cl_event *);
static int (*CLBlastSgemm)(int, int, int, size_t, size_t, size_t, float, MATRIX, MATRIX, float,
                           MATRIX, cl_command_queue *, cl_event *);

/* Its gemv lets a NaN in y through a beta of 0, so y starts at zero. */
static bool open_peer(cli_trial *trial)
{
    clEnqueueFillBuffer(clinear_context_queue(trial->context), trial->y_buffer, &(float){0},
                        sizeof(float), 0, trial->m * trial->matrices->n * sizeof(float), 0, NULL,
                        NULL);
    void *library = dlopen("libclblast.so.1", RTLD_NOW);
    return IMPORT(library, CLBlastSgemv) && IMPORT(library, CLBlastSgemm) &&
           clinear_weights_operand(trial->matrices->at[0].weights).chunk_count == 1;
}

static clinear_status start(void *data, uint64_t turn, clinear_error *error)
{
    const cli_trial *trial = data;
    size_t m = trial->m, n = trial->matrices->n, k = trial->matrices->k;
    cl_mem w = clinear_weights_operand(trial->matrices->at[turn % trial->matrices->count].weights)
                   .chunks[0]
                   .buffer;
    cl_mem x = trial->x_buffer, y = trial->y_buffer;
    cl_command_queue queue = clinear_context_queue(trial->context);
    if (m == 1)
        return peer_status(CLBlastSgemv(CLINEAR_ROW_MAJOR, CLINEAR_NO_TRANS, n, k, 1, w, 0, k, x, 0,
                                        1, 0, y, 0, 1, &queue, NULL),
                           error);
    return peer_status(CLBlastSgemm(CLINEAR_ROW_MAJOR, CLINEAR_NO_TRANS, CLINEAR_TRANS, m, n, k, 1,
                                    x, 0, k, w, 0, k, 0, y, 0, n, &queue, NULL),
                       error);
}

const peer clblast_peer = {"CLBlast",      .on_cpu = true,         .on_gpu = true,
                           .plain = true,  .tolerance = 1e-5,      .open = open_peer,
                           .start = start, .wait = cli_trial_wait, .read = cli_trial_read};

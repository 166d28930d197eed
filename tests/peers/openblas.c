#include "peers/peer.h"

#include <stdlib.h>
#include <string.h>

static void (*cblas_sgemv)(int, int, int, int, float, const float *, int, const float *, int, float,
                           float *, int);
static void (*cblas_sgemm)(int, int, int, int, int, int, float, const float *, int, const float *,
                           int, float, float *, int);

static float *copies;

static bool open_peer(cli_trial *trial)
{
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!IMPORT(library, cblas_sgemv) || !IMPORT(library, cblas_sgemm) ||
        !(copies = malloc(trial->matrices->count * matrix_bytes(trial))))
        return false;
    for (size_t i = 0; i < trial->matrices->count; i++)
        memcpy((char *)copies + i * matrix_bytes(trial), trial->matrices->random,
               matrix_bytes(trial));
    return true;
}

static clinear_status start(void *data, uint64_t turn, clinear_error *error)
{
    (void)error;
    const cli_trial *trial = data;
    int m = (int)trial->m, n = (int)trial->matrices->n, k = (int)trial->matrices->k;
    const float *w = copies + turn % trial->matrices->count * (uint64_t)n * (uint64_t)k;
    if (m == 1)
        cblas_sgemv(CLINEAR_ROW_MAJOR, CLINEAR_NO_TRANS, n, k, 1, w, k, trial->x, 1, 0, trial->y,
                    1);
    else
        cblas_sgemm(CLINEAR_ROW_MAJOR, CLINEAR_NO_TRANS, CLINEAR_TRANS, m, n, k, 1, trial->x, k, w,
                    k, 0, trial->y, n);
    return CLINEAR_OK;
}

static void close_peer(void)
{
    free(copies);
}

const peer openblas_peer = {
    "OpenBLAS",        .on_cpu = true, .plain = true,          .tolerance = 1e-5,
    .open = open_peer, .start = start, .wait = cli_trial_wait, .close = close_peer};

/* cuBLAS on the first CUDA device, in its default arithmetic, which is strict f32. */
#include "peers/peer.h"

#include <string.h>

enum { TO_DEVICE = 1, TO_HOST = 2, OP_N = 0, OP_T = 1 };

static int (*cudaMalloc)(float **, size_t);
static int (*cudaFree)(void *);
static int (*cudaMemcpy)(void *, const void *, size_t, int);
static int (*cudaDeviceSynchronize)(void);
static int (*cublasCreate_v2)(void **);
static int (*cublasSgemv_v2)(void *, int, int, int, const float *, const float *, int,
                             const float *, int, const float *, float *, int);
static int (*cublasSgemm_v2)(void *, int, int, int, int, int, const float *, const float *, int,
                             const float *, int, const float *, float *, int);

static void *handle;
static float *copies, *x, *y;

static bool import(void)
{
    void *runtime = dlopen("libcudart.so", RTLD_NOW), *blas = dlopen("libcublas.so", RTLD_NOW);
    return IMPORT(runtime, cudaMalloc) && IMPORT(runtime, cudaFree) &&
           IMPORT(runtime, cudaMemcpy) && IMPORT(runtime, cudaDeviceSynchronize) &&
           IMPORT(blas, cublasCreate_v2) && IMPORT(blas, cublasSgemv_v2) &&
           IMPORT(blas, cublasSgemm_v2) && cublasCreate_v2(&handle) == 0;
}

static bool open_peer(cli_trial *trial)
{
    const cli_matrices *w = trial->matrices;
    size_t x_bytes = trial->m * w->k * sizeof *x, y_bytes = trial->m * w->n * sizeof *y;
    if (!strstr(clinear_context_device(trial->context)->vendor, "NVIDIA") || (!handle && !import()))
        return false;
    int code = cudaMalloc(&copies, w->count * matrix_bytes(trial)) || cudaMalloc(&x, x_bytes) ||
               cudaMalloc(&y, y_bytes) || cudaMemcpy(x, trial->x, x_bytes, TO_DEVICE) ||
               cudaMemcpy(y, trial->y, y_bytes, TO_DEVICE);
    for (size_t i = 0; i < w->count && code == 0; i++)
        code = cudaMemcpy(copies + i * w->n * w->k, w->random, matrix_bytes(trial), TO_DEVICE);
    return code == 0;
}

static clinear_status start(void *data, uint64_t turn, clinear_error *error)
{
    static const float one = 1, zero = 0;
    const cli_trial *trial = data;
    int m = (int)trial->m, n = (int)trial->matrices->n, k = (int)trial->matrices->k;
    const float *w = copies + turn % trial->matrices->count * (uint64_t)n * (uint64_t)k;
    if (m == 1)
        return peer_status(cublasSgemv_v2(handle, OP_T, k, n, &one, w, k, x, 1, &zero, y, 1),
                           error);
    return peer_status(cublasSgemm_v2(handle, OP_T, OP_N, n, m, k, &one, w, k, x, k, &zero, y, n),
                       error);
}

static clinear_status wait(void *trial, clinear_error *error)
{
    (void)trial;
    return peer_status(cudaDeviceSynchronize(), error);
}

static clinear_status read_y(cli_trial *trial, clinear_error *error)
{
    return peer_status(cudaMemcpy(trial->y, y, trial->m * trial->matrices->n * sizeof *y, TO_HOST),
                       error);
}

static void close_peer(void)
{
    cudaFree(copies);
    cudaFree(x);
    cudaFree(y);
}

const peer cublas_peer = {"cuBLAS",          .on_gpu = true,    .plain = true,
                          .tolerance = 1e-5, .open = open_peer, .start = start,
                          .wait = wait,      .read = read_y,    .close = close_peer};

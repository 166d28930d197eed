/* Another library that computes the same product. Each is found with dlopen when the benchmark
 * runs, so that none is needed to build anything. */
#ifndef TESTS_PEER_H
#define TESTS_PEER_H

#include "cli/measure/timing.h"
#include "cli/measure/trial.h"

#include <dlfcn.h>

typedef struct peer {
    const char *name;
    bool on_cpu, on_gpu, quantized, plain; /* where, and with which weights, it is a peer */
    double tolerance;                      /* as a share of sum|x*w| */

    /* Takes copies of the trial's operands. False if the library is not installed, or cannot. */
    bool (*open)(cli_trial *trial);
    clinear_status (*start)(void *trial, uint64_t turn, clinear_error *error);
    clinear_status (*wait)(void *trial, clinear_error *error);
    clinear_status (*read)(cli_trial *trial, clinear_error *error); /* into the trial's y */
    void (*close)(void);
    size_t (*products)(const cli_trial *trial); /* in one start; NULL for one */
} peer;

extern const peer clblast_peer, cublas_peer, ggml_peer, openblas_peer;

/* clinear's own sgemm, with x, w or both stored transposed. */
extern const peer x_transposed_peer, w_transposed_peer, both_transposed_peer;

/* Sets the function pointer `name` from the library; false if either is missing. */
#define IMPORT(library, name) ((library) && (*(void **)&(name) = dlsym(library, #name)))

static inline clinear_status peer_status(int code, clinear_error *error)
{
    return code == 0 ? CLINEAR_OK : CLI_FAIL(error, "a peer failed with code %d", code);
}

static inline double products_in_a_start(const peer *other, const cli_trial *trial)
{
    return other->products ? (double)other->products(trial) : 1;
}

static inline size_t matrix_bytes(const cli_trial *trial)
{
    return trial->matrices->n * cli_row_bytes(trial->matrices);
}

#endif

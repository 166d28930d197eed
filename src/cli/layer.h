/* The weights that `apply` was asked for: a GGUF tensor, one expert of it, or a .npy matrix. */
#ifndef CLI_LAYER_H
#define CLI_LAYER_H

#include "cli/npy.h"

#include <clinear_gguf.h>

#include <stdbool.h>

typedef struct cli_layer {
    clinear_type type;
    uint64_t n, k;
    uint64_t count; /* matrices, one after the other */
    uint64_t matrix_bytes;
    const uint8_t *data;
    bool stacked; /* whether the result has an axis for `count` */

    /* One of these holds `data`. */
    clinear_gguf *gguf;
    npy_array array;
} cli_layer;

/* `tensor` is NULL for a .npy file. The caller closes the layer even after a failure. */
clinear_status cli_layer_open(const char *path, const char *tensor, cli_layer *layer,
                              clinear_error *error);
void cli_layer_close(cli_layer *layer);

#endif

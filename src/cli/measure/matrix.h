/* Weights to measure with: on the device, and on the host for checking. */
#ifndef CLI_MATRIX_H
#define CLI_MATRIX_H

#include "cli/failure.h"

#include <stdbool.h>

typedef struct cli_matrix {
    const char *name; /* of a model's tensor; else NULL */
    const uint8_t *data;
    clinear_weights *weights;
    clinear_operand operand;
} cli_matrix;

/* Matrices of one type and shape. Taking turns through them keeps the cache out of a timing. */
typedef struct cli_matrices {
    const clinear_type_info *type;
    uint64_t n, k;
    cli_matrix *at;
    size_t count;
    uint8_t *random; /* the data, if we made it up */
} cli_matrices;

enum { CLI_ONE_COPY = 0, CLI_ROTATION_BYTES = 512 << 20 };

/* Copies of one random matrix, `bytes` in all if the device has the room. Free them even if this
 * fails. */
clinear_status cli_matrices_make(clinear_context *context, const clinear_type_info *type,
                                 uint64_t n, uint64_t k, uint64_t bytes, cli_matrices *matrices,
                                 clinear_error *error);

/* `flags` are those of clinear_weights_load. */
clinear_status cli_matrices_add(cli_matrices *matrices, clinear_context *context, const char *name,
                                const uint8_t *data, uint32_t flags, clinear_error *error);
void cli_matrices_free(cli_matrices *matrices);

uint64_t cli_row_bytes(const cli_matrices *matrices);

#endif

/* ggml's tensors as the operands of a plan. */
#ifndef PLUGIN_OPERAND_H
#define PLUGIN_OPERAND_H

#include "ggml/ops/ops.h"

enum { PLUGIN_MOST_CHUNKS = 64 };

/* What an operand points to. */
typedef struct {
    clinear_chunk at[PLUGIN_MOST_CHUNKS];
} plugin_chunks;

/* Whether a plan can take its rows. */
bool plugin_suits_as_operand(const plugin_device *device, const struct ggml_tensor *tensor);

/* From `offset` bytes into the tensor, with its own strides. NULL is an operand that is absent. */
clinear_operand plugin_operand_of(const struct ggml_tensor *tensor, size_t offset,
                                  plugin_chunks *chunks);

#endif

/* A product's tensors as the operands of a plan. */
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

/* From so many bytes into the tensor, with its own strides. NULL is an operand that is absent. */
clinear_operand plugin_operand_of(const struct ggml_tensor *tensor, size_t offset,
                                  plugin_chunks *chunks);

/* It points into itself. */
typedef struct {
    clinear_plan_desc desc;
    cln_fused fused;
    plugin_chunks chunks[CLN_ROLES];
} plugin_description;

/* For one w and one y of the step, with the tensors' own strides, and from so many bytes into w, x
 * and y. It has no m and no batch yet. */
void plugin_describe_product(const plugin_step *step, plugin_tensor w, plugin_tensor y,
                             const size_t offsets[3], plugin_description *description);

#endif

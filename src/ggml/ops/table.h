/* Which of ggml's operations run on the device. */
#ifndef PLUGIN_TABLE_H
#define PLUGIN_TABLE_H

#include "ggml/ops/ops.h"

/* It only gives another shape to its operand's bytes, or is no operation at all. */
bool plugin_is_view(const struct ggml_tensor *node);

bool plugin_has_work(const struct ggml_tensor *node);

/* The node and its operands. */
bool plugin_all_lie_whole(const plugin_device *device, const struct ggml_tensor *node);

bool plugin_may_fuse(const plugin_device *device, const struct ggml_tensor *node);

bool plugin_has_kernel_for(const plugin_device *device, const struct ggml_tensor *node);

/* What ggml is told. It includes some nodes for which there is no kernel. */
bool plugin_takes(const plugin_device *device, const struct ggml_tensor *node);

/* `step` is a PLUGIN_NODE that has a kernel. */
plugin_lower_fn plugin_lower_node;

/* For any step but a detour. */
plugin_emit_fn plugin_emit;
plugin_in_place_fn plugin_works_in_place;

#endif

/* Which of ggml's operations run on the device. */
#ifndef PLUGIN_TABLE_H
#define PLUGIN_TABLE_H

#include "ggml/ops/builder.h"

/* It only gives another shape to its operand's bytes, or is no operation at all. */
bool plugin_is_view(const struct ggml_tensor *node);

/* The node and its operands. */
bool plugin_all_lie_whole(const plugin_device *device, const struct ggml_tensor *node);

bool plugin_has_kernel_for(const plugin_device *device, const struct ggml_tensor *node);

/* What ggml is told. It includes some nodes for which there is no kernel. */
bool plugin_takes(const plugin_device *device, const struct ggml_tensor *node);

/* For a node that has a kernel. */
void plugin_emit(plugin_builder *builder, const struct ggml_tensor *node);

#endif

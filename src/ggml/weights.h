/* The buffer type for weights: memory on the device. */
#ifndef PLUGIN_WEIGHTS_H
#define PLUGIN_WEIGHTS_H

#include "ggml/device.h"

#include <ggml-backend-impl.h>

/* The type's context is a plugin_device. */
extern const struct ggml_backend_buffer_type_i plugin_weights_interface;

bool plugin_is_weights_type(ggml_backend_buffer_type_t type);

/* Whether the tensor is on the device or, if it is only proposed, may go there. */
bool plugin_weights_admit(plugin_device *device, const struct ggml_tensor *tensor);

cl_mem plugin_weights_buffer(const struct ggml_tensor *tensor);
size_t plugin_weights_offset(const struct ggml_tensor *tensor);

#endif

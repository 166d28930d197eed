/* ggml's buffers in the device's memory. */
#ifndef PLUGIN_BUFFER_H
#define PLUGIN_BUFFER_H

#include "ggml/device.h"

/* The buffer type's context is a plugin_device. */
extern const struct ggml_backend_buffer_type_i plugin_buffer_interface;

ggml_backend_buffer_t plugin_buffer_allocate(plugin_device *device, size_t size);

/* False if llama.cpp is asking where to put one of the node's weights, and there is no room. */
bool plugin_admits_weights(plugin_device *device, const struct ggml_tensor *node);

#endif

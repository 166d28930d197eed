/* Pinned host memory, which a device reads and writes at the full speed of its bus. */
#ifndef PLUGIN_PINNED_H
#define PLUGIN_PINNED_H

#include "ggml/device.h"

#include <ggml-backend-impl.h>

/* NULL on failure. */
void *plugin_pinned_allocate(const plugin_device *device, size_t bytes);
void plugin_pinned_free(void *memory);

/* The buffer type for results. Its context is a plugin_device. */
extern const struct ggml_backend_buffer_type_i plugin_pinned_interface;

#endif

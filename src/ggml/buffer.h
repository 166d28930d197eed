/* ggml's buffers in the device's memory. */
#ifndef PLUGIN_BUFFER_H
#define PLUGIN_BUFFER_H

#include "ggml/device.h"

ggml_backend_buffer_t plugin_buffer_allocate(plugin_device *device, size_t size);

#endif

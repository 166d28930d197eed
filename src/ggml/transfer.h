/* Copies to, from and on a device. All take their turn on its one queue, and a failure damages it.
 */
#ifndef PLUGIN_TRANSFER_H
#define PLUGIN_TRANSFER_H

#include "ggml/device.h"

/* Unless a call `waits`, the host's bytes are in use until the queue is finished. */
void plugin_upload(plugin_device *device, const struct ggml_tensor *tensor, const void *data,
                   size_t offset, size_t size, bool waits);
void plugin_download(plugin_device *device, const struct ggml_tensor *tensor, void *data,
                     size_t offset, size_t size, bool waits);

void plugin_copy_bytes(plugin_device *device, const struct ggml_tensor *from,
                       const struct ggml_tensor *to);
void plugin_fill(plugin_device *device, clinear_chunk chunk, uint8_t value);
void plugin_finish(plugin_device *device);

#endif

/* Copies to, from and on a device. All take their turn on its one queue, and a failure damages it.
 */
#ifndef PLUGIN_TRANSFER_H
#define PLUGIN_TRANSFER_H

#include "ggml/device.h"

/* Unless a call `waits`, the host's bytes are in use until the queue is finished. A tensor that is
 * uploaded whole keeps in `extra` where it came from. A damaged device gives NaNs. */
void plugin_upload(plugin_device *device, struct ggml_tensor *tensor, const void *data,
                   size_t offset, size_t size, bool waits);
void plugin_download(plugin_device *device, const struct ggml_tensor *tensor, void *data,
                     size_t offset, size_t size, bool waits);

void plugin_copy_bytes(plugin_device *device, const struct ggml_tensor *from,
                       const struct ggml_tensor *to);
void plugin_fill(plugin_device *device, clinear_chunk chunk, uint8_t value);
void plugin_finish(plugin_device *device);

/* Only its event tells that a kernel has failed. This takes that of the latest launch, and whatever
 * waits for the queue next asks it. `plugin_confirm` waits for that launch alone. */
void plugin_watch(plugin_device *device, cl_event launch);
void plugin_confirm(plugin_device *device);

#endif

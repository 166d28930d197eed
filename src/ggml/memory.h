/* Where a tensor's bytes lie.
 *
 * ggml makes a buffer larger than `part_bytes` when one tensor needs it, as the logits of a large
 * vocabulary do. Such a buffer has several parts, and each but the last has `slack_bytes` more:
 *
 *   - A row of a tensor that is larger than a part lies whole in the part where it begins.
 *   - A smaller tensor that would run past the slack lies on that border's bridge, an extra part.
 *     Only one tensor that is alive can cross a border. */
#ifndef PLUGIN_MEMORY_H
#define PLUGIN_MEMORY_H

#include "ggml/device.h"

typedef struct {
    size_t part_count;
    clinear_chunk parts[]; /* and then as many bridges, which have no buffer until it is needed */
} plugin_memory;

/* The context of a ggml buffer. The device must be open. */
plugin_memory *plugin_memory_allocate(plugin_device *device, size_t size);
void plugin_memory_free(plugin_device *device, plugin_memory *memory);

/* ggml places tensors by address, and a cl_mem has none. Every buffer claims to begin here. */
char *plugin_memory_base(void);

/* Builds the bridge that a newly placed tensor needs, if any. A failure damages the device. */
bool plugin_memory_settle(const struct ggml_tensor *tensor);

/* The tensor's bytes from `offset` on, as far as they lie together. */
clinear_chunk plugin_chunk_at(const struct ggml_tensor *tensor, size_t offset);

static inline const struct ggml_tensor *plugin_owner_of(const struct ggml_tensor *tensor)
{
    return tensor->view_src ? tensor->view_src : tensor;
}

/* Whether it has a place in this device's memory. */
bool plugin_holds(const plugin_device *device, const struct ggml_tensor *tensor);

/* Whether all its bytes lie together, or will wherever ggml puts it; or at least each row's. */
bool plugin_lies_whole(const plugin_device *device, const struct ggml_tensor *tensor);
bool plugin_rows_lie_whole(const plugin_device *device, const struct ggml_tensor *tensor);

/* Whether b begins where a ends, so that one tensor could cover both. */
bool plugin_adjoin(const struct ggml_tensor *a, const struct ggml_tensor *b);

/* Packed rows at the start of the scratch. */
struct ggml_tensor plugin_scratch_rows(const plugin_device *device, enum ggml_type type,
                                       int64_t length, int64_t rows);

/* Like `tensor`, from `offset` bytes on. The caller then narrows it. */
struct ggml_tensor plugin_view_of(const struct ggml_tensor *tensor, size_t offset);

#endif

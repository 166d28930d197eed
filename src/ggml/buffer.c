#include "ggml/buffer.h"

#include "ggml/graph/replay.h"
#include "ggml/memory.h"
#include "ggml/transfer.h"

static plugin_device *device_of(ggml_backend_buffer_t buffer)
{
    return buffer->buft->context;
}

/* Compiled graphs hold on to the memory, and would mistake the next buffer for this one. */
static void free_buffer(ggml_backend_buffer_t buffer)
{
    if (!plugin_device_is_reachable(device_of(buffer)))
        return;
    plugin_forget_graphs(device_of(buffer));
    plugin_finish(device_of(buffer));
    plugin_memory_free(device_of(buffer), buffer->context);
}

static void *get_base(ggml_backend_buffer_t buffer)
{
    (void)buffer;
    return plugin_memory_base();
}

static void memset_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, uint8_t value,
                          size_t offset, size_t size)
{
    for (size_t end = offset + size; offset < end;) {
        clinear_chunk chunk = plugin_chunk_at(tensor, offset);
        chunk.length = MIN(chunk.length, end - offset);
        plugin_fill(device_of(buffer), chunk, value);
        offset += (size_t)chunk.length;
    }
}

static void set_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, const void *data,
                       size_t offset, size_t size)
{
    plugin_upload(device_of(buffer), tensor, data, offset, size, true);
}

static void get_tensor(ggml_backend_buffer_t buffer, const struct ggml_tensor *tensor, void *data,
                       size_t offset, size_t size)
{
    plugin_download(device_of(buffer), tensor, data, offset, size, true);
}

static bool cpy_tensor(ggml_backend_buffer_t buffer, const struct ggml_tensor *from,
                       struct ggml_tensor *to)
{
    bool same_device = plugin_owner_of(from)->buffer->buft == buffer->buft;
    if (same_device)
        plugin_copy_bytes(device_of(buffer), from, to);
    return same_device;
}

static void clear(ggml_backend_buffer_t buffer, uint8_t value)
{
    const plugin_memory *memory = buffer->context;
    for (size_t i = 0; i < 2 * memory->part_count; i++)
        if (memory->parts[i].buffer)
            plugin_fill(device_of(buffer), memory->parts[i], value);
}

ggml_backend_buffer_t plugin_buffer_allocate(plugin_device *device, size_t size)
{
    static const struct ggml_backend_buffer_i interface = {
        .free_buffer = free_buffer,
        .get_base = get_base,
        .memset_tensor = memset_tensor,
        .set_tensor = set_tensor,
        .get_tensor = get_tensor,
        .cpy_tensor = cpy_tensor,
        .clear = clear,
    };
    plugin_memory *memory =
        plugin_device_open(device) ? plugin_memory_allocate(device, size) : NULL;
    return memory ? ggml_backend_buffer_init(&device->buffer_type, interface, memory, size) : NULL;
}

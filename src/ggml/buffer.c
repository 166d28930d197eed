#include "ggml/buffer.h"

#include "ggml/graph/replay.h"
#include "ggml/ops/builder.h"
#include "ggml/transfer.h"

#include <string.h>

/* ---- Buffers --------------------------------------------------------------------------------- */

static plugin_device *device_of(ggml_backend_buffer_t buffer)
{
    return buffer->buft->context;
}

/* Compiled graphs hold on to the memory, and would mistake the next buffer for this one. */
static void free_buffer(ggml_backend_buffer_t buffer)
{
    plugin_forget_graphs(device_of(buffer));
    plugin_finish(device_of(buffer));
    plugin_memory_free(device_of(buffer), buffer->context);
}

static void *get_base(ggml_backend_buffer_t buffer)
{
    (void)buffer;
    return plugin_memory_base();
}

/* The graph allocator drops this status. */
static enum ggml_status init_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor)
{
    if (plugin_memory_settle(tensor))
        return GGML_STATUS_SUCCESS;
    device_of(buffer)->damaged = true;
    return GGML_STATUS_ALLOC_FAILED;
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
        .init_tensor = init_tensor,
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

/* ---- The buffer type ------------------------------------------------------------------------- */

/* ggml does not say what a buffer is for, but it has just asked for the sizes of its tensors. */
static _Thread_local enum { NO_CACHE, CACHE, OVERSIZE_CACHE, UNWRITABLE_CACHE } asked_about;

/* A context shift copies a quantized cache to f32. */
static size_t get_alloc_size(ggml_backend_buffer_type_t type, const struct ggml_tensor *tensor)
{
    const plugin_device *device = type->context;
    size_t shifted_bytes = ggml_is_quantized(tensor->type)
                               ? (size_t)ggml_nelements(tensor) * sizeof(float)
                               : ggml_nbytes(tensor);
    if (plugin_op_of(tensor) != PLUGIN_NONE ||
        strncmp(tensor->name, "cache_", strlen("cache_")) != 0)
        asked_about = NO_CACHE;
    else if (!plugin_is_plain(tensor->type) && !plugin_can_encode(tensor->type) &&
             tensor->type != GGML_TYPE_I32)
        asked_about = UNWRITABLE_CACHE;
    else if (asked_about <= CACHE)
        asked_about = shifted_bytes > device->part_bytes ? OVERSIZE_CACHE : CACHE;
    return ggml_nbytes(tensor);
}

/* Only a cache can stay on the host, as it would with -nkvo. The rest is for the driver to refuse.
 */
static ggml_backend_buffer_t alloc_buffer(ggml_backend_buffer_type_t type, size_t size)
{
    plugin_device *device = type->context;
    bool over_budget = size > plugin_budget_left(&device->budget);
    if (asked_about > CACHE || (asked_about == CACHE && over_budget)) {
        PLUGIN_LOG(WARN, "%zu MiB of the KV cache stay on the host, since %s %s",
                   plugin_div_up(size, PLUGIN_MIB), device->name,
                   asked_about == UNWRITABLE_CACHE ? "cannot write its type: q8_0 is faster"
                   : over_budget
                       ? "is full: a smaller context is faster"
                       : "allows no allocation as large as a layer's: a smaller context is faster");
        return ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
    }
    if (over_budget)
        PLUGIN_LOG(WARN,
                   "a buffer of %zu MiB takes %s past its %zu MiB: a smaller batch or fewer layers "
                   "need less",
                   plugin_div_up(size, PLUGIN_MIB), device->name,
                   device->budget.limit / PLUGIN_MIB);
    return plugin_buffer_allocate(device, size);
}

static const char *get_name(ggml_backend_buffer_type_t type)
{
    const plugin_device *device = type->context;
    return device->name;
}

static size_t get_alignment(ggml_backend_buffer_type_t type)
{
    (void)type;
    return PLUGIN_ALIGNMENT;
}

/* ggml asks this whenever it begins to lay tensors out, even if it then only rehearses. */
static size_t get_max_size(ggml_backend_buffer_type_t type)
{
    plugin_device *device = type->context;
    plugin_budget_forget_promises(&device->budget);
    asked_about = NO_CACHE;
    return device->part_bytes;
}

const struct ggml_backend_buffer_type_i plugin_buffer_interface = {
    .get_name = get_name,
    .alloc_buffer = alloc_buffer,
    .get_alignment = get_alignment,
    .get_max_size = get_max_size,
    .get_alloc_size = get_alloc_size,
};

/* llama.cpp proposes a weight in a node of no graph, and lends it an empty buffer of our type. */
bool plugin_admits_weights(plugin_device *device, const struct ggml_tensor *node)
{
    for (size_t i = 0; i < GGML_MAX_SRC && !(node->flags & GGML_TENSOR_FLAG_COMPUTE); i++) {
        const struct ggml_tensor *weights = node->src[i];
        if (weights && weights->buffer && weights->buffer->buft == &device->buffer_type &&
            weights->buffer->size == 0)
            return plugin_budget_promise(&device->budget,
                                         GGML_PAD(ggml_nbytes(weights), (size_t)PLUGIN_ALIGNMENT),
                                         !ggml_is_vector(weights));
    }
    return true;
}

#include "ggml/placement.h"

#include "base/sizes.h"
#include "ggml/buffer.h"
#include "ggml/ops/builder.h"

#include <string.h>

/* ggml does not say what a buffer is for, but it has just asked for the sizes of its tensors. */
static _Thread_local struct {
    bool lasting;         /* they are weights or caches, and no graph's */
    const char *obstacle; /* why a cache among them is better off on the host; or NULL */
} asked_about;

/* Several buffers fit the budget, so that only a part of what outgrows it stays on the host. */
static size_t most_bytes(const plugin_device *device)
{
    enum { LEAST_BUFFERS = 4 };
    return MIN(device->part_bytes, device->budget_bytes / LEAST_BUFFERS);
}

/* ggml asks this whenever it begins to lay tensors out. */
static size_t get_max_size(ggml_backend_buffer_type_t type)
{
    asked_about.lasting = true, asked_about.obstacle = NULL;
    return most_bytes(type->context);
}

/* llama.cpp writes a layer's cache through a view of all of it, which for these would be a detour
 * over the CPU. A context shift copies a quantized cache to f32. */
static const char *obstacle_to(const plugin_device *device, const struct ggml_tensor *cache)
{
    if (!plugin_is_plain(cache->type) && !plugin_can_encode(cache->type) &&
        cache->type != GGML_TYPE_I32)
        return "cannot write its type: q8_0 is faster";
    uint64_t shifted_bytes = ggml_is_quantized(cache->type)
                                 ? (uint64_t)ggml_nelements(cache) * sizeof(float)
                                 : ggml_nbytes(cache);
    return shifted_bytes > device->part_bytes
               ? "allows no allocation as large as a layer's: a smaller context is faster"
               : NULL;
}

static size_t get_alloc_size(ggml_backend_buffer_type_t type, const struct ggml_tensor *tensor)
{
    asked_about.lasting &= plugin_op_of(tensor) == PLUGIN_NONE;
    if (!asked_about.obstacle && strncmp(tensor->name, "cache_", strlen("cache_")) == 0)
        asked_about.obstacle = obstacle_to(type->context, tensor);
    return ggml_nbytes(tensor);
}

/* ---- The views that ggml forgets ------------------------------------------------------------- */

/* NULL after the last. A context that holds no data has its tensors side by side, and ggml needs it
 * only to find the next one's address, not to know that there is one. */
static struct ggml_tensor *tensor_after(struct ggml_tensor *tensor)
{
    struct ggml_context *any = ggml_init((struct ggml_init_params){.no_alloc = true});
    bool has_next = ggml_get_next_tensor(any, tensor) != NULL;
    ggml_free(any);
    return has_next ? (struct ggml_tensor *)((char *)tensor + ggml_tensor_overhead()) : NULL;
}

/* When the last tensor that has bytes is larger than get_max_size, ggml leaves the views after it
 * without a place. llama.cpp then aborts as it saves or restores a cache through them. */
static enum ggml_status init_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor)
{
    if (!ggml_backend_buffer_is_host(buffer) && !plugin_memory_settle(tensor))
        return GGML_STATUS_ALLOC_FAILED;
    if (tensor->view_src || !asked_about.lasting)
        return GGML_STATUS_SUCCESS;
    while ((tensor = tensor_after(tensor)) && plugin_op_of(tensor) == PLUGIN_VIEW &&
           !tensor->buffer && tensor->view_src->data)
        ggml_backend_view_init(tensor);
    return GGML_STATUS_SUCCESS;
}

/* ---- Allocating ------------------------------------------------------------------------------ */

/* A graph's buffer cannot, so that is for the driver to refuse. */
static bool stays_on_host(const plugin_device *device, size_t size)
{
    size_t mib = (size_t)cln_div_up(size, PLUGIN_MIB);
    bool over_budget = size > plugin_free_bytes(device);
    if (asked_about.lasting && asked_about.obstacle)
        PLUGIN_LOG(WARN, "%zu MiB of the KV cache stay on the host, since %s %s", mib, device->name,
                   asked_about.obstacle);
    else if (asked_about.lasting && over_budget)
        PLUGIN_TELL("%zu MiB of weights or cache stay on the host, since %s is full: fewer layers "
                    "or a smaller context are faster",
                    mib, device->name);
    else if (over_budget)
        PLUGIN_LOG(WARN,
                   "a buffer of %zu MiB takes %s past its %zu MiB: a smaller batch or fewer layers "
                   "need less",
                   mib, device->name, device->budget_bytes / PLUGIN_MIB);
    return asked_about.lasting && (asked_about.obstacle || over_budget);
}

static ggml_backend_buffer_t alloc_buffer(ggml_backend_buffer_type_t type, size_t size)
{
    plugin_device *device = type->context;
    ggml_backend_buffer_t buffer =
        stays_on_host(device, size)
            ? ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size)
            : plugin_buffer_allocate(device, size);
    if (buffer && size > most_bytes(device)) /* or it has no bridge, and no view is forgotten */
        buffer->iface.init_tensor = init_tensor;
    return buffer;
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

const struct ggml_backend_buffer_type_i plugin_buffer_type_interface = {
    .get_name = get_name,
    .alloc_buffer = alloc_buffer,
    .get_alignment = get_alignment,
    .get_max_size = get_max_size,
    .get_alloc_size = get_alloc_size,
};

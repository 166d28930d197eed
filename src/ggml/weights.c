#include "ggml/weights.h"

#include "ggml/report.h"

#include <stdalign.h>

/* ggml places tensors by address, and a cl_mem has none. Every buffer claims to begin here. */
static alignas(PLUGIN_ALIGNMENT) char origin;

static const struct ggml_tensor *owner_of(const struct ggml_tensor *tensor)
{
    return tensor->view_src ? tensor->view_src : tensor;
}

cl_mem plugin_weights_buffer(const struct ggml_tensor *tensor)
{
    return owner_of(tensor)->buffer->context;
}

size_t plugin_weights_offset(const struct ggml_tensor *tensor)
{
    return (uintptr_t)tensor->data - (uintptr_t)&origin;
}

/* ---- Buffers --------------------------------------------------------------------------------- */

static plugin_device *device_of(ggml_backend_buffer_t buffer)
{
    return buffer->buft->context;
}

static cl_command_queue queue_of(ggml_backend_buffer_t buffer)
{
    return clinear_context_queue(device_of(buffer)->context);
}

/* ggml takes no status from a copy, so the next product reports the failure. */
static void check_copy(ggml_backend_buffer_t buffer, cl_int code, const char *action)
{
    if (!plugin_driver_ok(code, action))
        device_of(buffer)->damaged = true;
}

static void fill(ggml_backend_buffer_t buffer, uint8_t value, size_t offset, size_t size)
{
    cl_int code = clEnqueueFillBuffer(queue_of(buffer), buffer->context, &value, sizeof value,
                                      offset, size, 0, NULL, NULL);
    check_copy(buffer, code == CL_SUCCESS ? clFinish(queue_of(buffer)) : code, "fill a buffer");
}

static void clear(ggml_backend_buffer_t buffer, uint8_t value)
{
    fill(buffer, value, 0, buffer->size);
}

static void memset_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, uint8_t value,
                          size_t offset, size_t size)
{
    fill(buffer, value, plugin_weights_offset(tensor) + offset, size);
}

static void set_tensor(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, const void *data,
                       size_t offset, size_t size)
{
    cl_int code =
        clEnqueueWriteBuffer(queue_of(buffer), buffer->context, CL_TRUE,
                             plugin_weights_offset(tensor) + offset, size, data, 0, NULL, NULL);
    check_copy(buffer, code, "copy weights to the device");
}

static void get_tensor(ggml_backend_buffer_t buffer, const struct ggml_tensor *tensor, void *data,
                       size_t offset, size_t size)
{
    cl_int code =
        clEnqueueReadBuffer(queue_of(buffer), buffer->context, CL_TRUE,
                            plugin_weights_offset(tensor) + offset, size, data, 0, NULL, NULL);
    check_copy(buffer, code, "copy weights from the device");
}

static void *get_base(ggml_backend_buffer_t buffer)
{
    (void)buffer;
    return &origin;
}

static void free_buffer(ggml_backend_buffer_t buffer)
{
    clReleaseMemObject(buffer->context);
    plugin_budget_refund(&device_of(buffer)->budget, buffer->size);
}

static const struct ggml_backend_buffer_i buffer_interface = {
    .free_buffer = free_buffer,
    .get_base = get_base,
    .memset_tensor = memset_tensor,
    .set_tensor = set_tensor,
    .get_tensor = get_tensor,
    .clear = clear,
};

/* ---- The buffer type ------------------------------------------------------------------------- */

/* Many drivers allocate on first use. Provoke that now, while ggml still takes no for an answer. */
static bool make_resident(const plugin_device *device, cl_mem memory)
{
    const char byte = 0;
    return plugin_driver_ok(clEnqueueWriteBuffer(clinear_context_queue(device->context), memory,
                                                 CL_TRUE, 0, sizeof byte, &byte, 0, NULL, NULL),
                            "find room for the weights (CLINEAR_MEMORY_MIB asks for less)");
}

/* The budget does not refuse here: a LoRA adapter follows its weights without asking. */
static ggml_backend_buffer_t alloc_buffer(ggml_backend_buffer_type_t type, size_t size)
{
    plugin_device *device = type->context;
    cl_mem memory;
    if (!plugin_device_allocate(device, CL_MEM_READ_ONLY, size, &memory))
        return NULL;
    if (!make_resident(device, memory)) {
        clReleaseMemObject(memory);
        return NULL;
    }
    plugin_budget_spend(&device->budget, size);
    return ggml_backend_buffer_init(type, buffer_interface, memory, size);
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

static size_t get_max_size(ggml_backend_buffer_type_t type)
{
    const plugin_device *device = type->context;
    return device->largest_buffer;
}

const struct ggml_backend_buffer_type_i plugin_weights_interface = {
    .get_name = get_name,
    .alloc_buffer = alloc_buffer,
    .get_alignment = get_alignment,
    .get_max_size = get_max_size,
};

bool plugin_is_weights_type(ggml_backend_buffer_type_t type)
{
    return type->iface.alloc_buffer == alloc_buffer;
}

/* llama.cpp proposes a weight by lending it an empty buffer of our type. */
bool plugin_weights_admit(plugin_device *device, const struct ggml_tensor *tensor)
{
    const struct ggml_tensor *owner = owner_of(tensor);
    if (!owner->buffer || !plugin_is_weights_type(owner->buffer->buft))
        return false;
    if (owner->buffer->size > 0)
        return true;
    size_t bytes = GGML_PAD(ggml_nbytes(owner), (size_t)PLUGIN_ALIGNMENT);
    return bytes <= device->largest_buffer &&
           plugin_budget_promise(&device->budget, owner->name, bytes);
}

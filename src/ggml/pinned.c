#include "ggml/pinned.h"

#include "ggml/device.h"

/* OpenCL pins by mapping a buffer. The bytes before ggml's part remember how to undo that. */
typedef struct {
    cl_command_queue queue;
    cl_mem buffer;
    char *mapped;
} mapping;

/* A mapping need not be aligned as ggml wants. */
enum { SPARE_BYTES = sizeof(mapping) + PLUGIN_ALIGNMENT };

static void *pin(const plugin_device *device, size_t size)
{
    cl_int code;
    mapping made = {.queue = device->queue,
                    .buffer =
                        clCreateBuffer(clinear_context_cl(device->context), CL_MEM_ALLOC_HOST_PTR,
                                       size + SPARE_BYTES, NULL, &code)};
    if (code != CL_SUCCESS)
        return NULL;
    made.mapped = clEnqueueMapBuffer(made.queue, made.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                     0, size + SPARE_BYTES, 0, NULL, NULL, &code);
    if (code != CL_SUCCESS) {
        clReleaseMemObject(made.buffer);
        return NULL;
    }
    char *base =
        made.mapped + SPARE_BYTES - (uintptr_t)(made.mapped + SPARE_BYTES) % PLUGIN_ALIGNMENT;
    ((mapping *)base)[-1] = made;
    return base;
}

static void free_buffer(ggml_backend_buffer_t buffer)
{
    if (cln_driver_is_inherited())
        return;
    mapping made = ((mapping *)ggml_backend_buffer_get_base(buffer))[-1];
    clEnqueueUnmapMemObject(made.queue, made.buffer, made.mapped, 0, NULL, NULL);
    clFinish(made.queue);
    clReleaseMemObject(made.buffer);
}

/* Where pinning fails, ordinary memory does the same work more slowly. */
static ggml_backend_buffer_t alloc_buffer(ggml_backend_buffer_type_t type, size_t size)
{
    plugin_device *device = type->context;
    void *memory =
        size <= device->part_bytes && plugin_device_open(device) ? pin(device, size) : NULL;
    if (!memory)
        return ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
    ggml_backend_buffer_t buffer = ggml_backend_cpu_buffer_from_ptr(memory, size);
    buffer->buft = type;
    buffer->iface.free_buffer = free_buffer;
    return buffer;
}

static const char *get_name(ggml_backend_buffer_type_t type)
{
    const plugin_device *device = type->context;
    return device->pinned_name;
}

static size_t get_alignment(ggml_backend_buffer_type_t type)
{
    (void)type;
    return ggml_backend_buft_get_alignment(ggml_backend_cpu_buffer_type());
}

static bool is_host(ggml_backend_buffer_type_t type)
{
    (void)type;
    return true;
}

const struct ggml_backend_buffer_type_i plugin_pinned_interface = {
    .get_name = get_name,
    .alloc_buffer = alloc_buffer,
    .get_alignment = get_alignment,
    .is_host = is_host,
};

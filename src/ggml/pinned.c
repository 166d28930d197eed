#include "ggml/pinned.h"

#include "ggml/report.h"

/* OpenCL pins by mapping a buffer. The start of the mapping remembers how to undo that. */
typedef union {
    struct {
        cl_command_queue queue;
        cl_mem buffer;
    };
    char padding[PLUGIN_ALIGNMENT];
} header;

void *plugin_pinned_allocate(const plugin_device *device, size_t bytes)
{
    size_t size = sizeof(header) + bytes;
    header made = {.queue = clinear_context_queue(device->context)};
    if (!plugin_device_allocate(device, CL_MEM_ALLOC_HOST_PTR, size, &made.buffer))
        return NULL;
    cl_int code;
    header *mapped = clEnqueueMapBuffer(made.queue, made.buffer, CL_TRUE,
                                        CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &code);
    if (!plugin_driver_ok(code, "pin host memory")) {
        clReleaseMemObject(made.buffer);
        return NULL;
    }
    *mapped = made;
    return mapped + 1;
}

void plugin_pinned_free(void *memory)
{
    if (!memory)
        return;
    header *mapped = (header *)memory - 1, made = *mapped;
    clEnqueueUnmapMemObject(made.queue, made.buffer, mapped, 0, NULL, NULL);
    clFinish(made.queue);
    clReleaseMemObject(made.buffer);
}

/* ---- The buffer type ------------------------------------------------------------------------- */

static void free_buffer(ggml_backend_buffer_t buffer)
{
    plugin_pinned_free(ggml_backend_buffer_get_base(buffer));
}

/* Where pinning fails, ordinary memory does the same work more slowly. */
static ggml_backend_buffer_t alloc_buffer(ggml_backend_buffer_type_t type, size_t size)
{
    const plugin_device *device = type->context;
    bool fits = sizeof(header) + size <= device->largest_buffer;
    void *memory = fits ? plugin_pinned_allocate(device, size) : NULL;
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

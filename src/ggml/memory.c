#include "ggml/memory.h"

#include "base/sizes.h"
#include "ggml/extra.h"

#include <stdlib.h>

size_t plugin_added_name_bytes;

/* Low, so that no address wraps on a 32-bit host. */
char *plugin_memory_base(void)
{
    return (char *)PLUGIN_ALIGNMENT; /* NOLINT(performance-no-int-to-ptr): nothing is read there */
}

/* ---- Parts ----------------------------------------------------------------------------------- */

/* Many drivers allocate on first use. That is provoked here, while ggml still takes a no. */
static bool allocate_part(plugin_device *device, size_t size, clinear_chunk *part)
{
    const char byte = 0;
    cl_int code;
    cl_mem buffer =
        clCreateBuffer(clinear_context_cl(device->context), CL_MEM_READ_WRITE, size, NULL, &code);
    if (code == CL_SUCCESS) {
        *part = (clinear_chunk){.buffer = buffer, .length = size};
        device->allocated_bytes += size;
        code = clEnqueueWriteBuffer(device->queue, buffer, CL_TRUE, 0, sizeof byte, &byte, 0, NULL,
                                    NULL);
    }
    return code == CL_SUCCESS ||
           PLUGIN_FAIL(
               "cannot allocate %zu MiB on %s (OpenCL error %d): CLINEAR_MEMORY_MIB asks for less",
               (size_t)cln_div_up(size, PLUGIN_MIB), device->name, code);
}

plugin_memory *plugin_memory_allocate(plugin_device *device, size_t size)
{
    size_t count = (size_t)cln_div_up(size, device->part_bytes),
           padded = GGML_PAD(size, (size_t)PLUGIN_ALIGNMENT);
    plugin_memory *memory = calloc(1, sizeof *memory + 2 * count * sizeof *memory->parts);
    if (!plugin_allocated(memory))
        return NULL;
    memory->part_count = count;
    for (size_t i = 0; i < count; i++) {
        size_t rest = padded - i * device->part_bytes;
        if (!allocate_part(device, MIN(rest, device->part_bytes + device->slack_bytes),
                           &memory->parts[i])) {
            plugin_memory_free(device, memory);
            return NULL;
        }
    }
    return memory;
}

void plugin_memory_free(plugin_device *device, plugin_memory *memory)
{
    for (const clinear_chunk *part = memory->parts; part < memory->parts + 2 * memory->part_count;
         part++) {
        if (part->buffer)
            clReleaseMemObject(part->buffer);
        if (atomic_fetch_sub(&device->allocated_bytes, (size_t)part->length) == part->length)
            device->damaged = false; /* nothing is left that could be */
    }
    free(memory);
}

/* ---- Tensors --------------------------------------------------------------------------------- */

static plugin_device *device_of(const struct ggml_tensor *owner)
{
    return owner->buffer->buft->context;
}

static size_t position_of(const struct ggml_tensor *tensor)
{
    return (uintptr_t)tensor->data - (uintptr_t)plugin_memory_base();
}

static bool fits_a_part(const plugin_device *device, const struct ggml_tensor *tensor)
{
    return ggml_nbytes(tensor) <= device->part_bytes;
}

static bool has_whole_rows(const plugin_device *device, const struct ggml_tensor *tensor)
{
    const struct ggml_tensor *owner = plugin_owner_of(tensor);
    return ggml_is_contiguous(owner) && owner->nb[1] <= device->slack_bytes &&
           ggml_is_contiguous(tensor) && tensor->ne[0] == owner->ne[0] &&
           tensor->view_offs % MAX(owner->nb[1], 1) == 0;
}

/* NULL if the tensor needs none. */
static clinear_chunk *bridge_of(const struct ggml_tensor *owner)
{
    const plugin_device *device = device_of(owner);
    plugin_memory *memory = owner->buffer->context;
    size_t position = position_of(owner), end = position % device->part_bytes + ggml_nbytes(owner);
    if (!fits_a_part(device, owner) || end <= device->part_bytes + device->slack_bytes)
        return NULL;
    return &memory->parts[memory->part_count + position / device->part_bytes];
}

bool plugin_memory_settle(const struct ggml_tensor *tensor)
{
    const struct ggml_tensor *owner = plugin_owner_of(tensor);
    plugin_device *device = device_of(owner);
    clinear_chunk *bridge = bridge_of(owner);
    if (!bridge || bridge->buffer ||
        (plugin_device_is_reachable(device) && allocate_part(device, device->part_bytes, bridge)))
        return true;
    device->damaged = true; /* since the graph's allocator takes no status */
    return false;
}

/* The bytes that are never parted. */
static size_t grain_of(const plugin_device *device, const struct ggml_tensor *owner)
{
    if (fits_a_part(device, owner))
        return ggml_nbytes(owner);
    return has_whole_rows(device, owner) ? owner->nb[1] : 1;
}

clinear_chunk plugin_chunk_at(const struct ggml_tensor *tensor, size_t offset)
{
    const struct ggml_tensor *owner = plugin_owner_of(tensor);
    const plugin_device *device = device_of(owner);
    const plugin_memory *memory = owner->buffer->context;
    size_t start = position_of(owner), size = ggml_nbytes(owner),
           within = position_of(tensor) + offset - start;
    if (size == 0)
        return (clinear_chunk){0};
    const clinear_chunk *bridge = bridge_of(owner);
    if (bridge)
        return (clinear_chunk){bridge->buffer, within, size - within};

    size_t grain = grain_of(device, owner),
           part = (start + MIN(within, size - 1) / grain * grain) / device->part_bytes;
    size_t end = (size_t)cln_div_up((part + 1) * device->part_bytes - start, grain) * grain;
    return (clinear_chunk){memory->parts[part].buffer, start + within - part * device->part_bytes,
                           MIN(end, size) - within};
}

/* --fit rehearses with buffers that are empty. */
bool plugin_holds(const plugin_device *device, const struct ggml_tensor *tensor)
{
    ggml_backend_buffer_t buffer = plugin_owner_of(tensor)->buffer;
    return buffer && buffer->buft == &device->buffer_type && buffer->size > 0 && tensor->data;
}

/* Of an owner that lies elsewhere, ggml copies only the view. */
bool plugin_lies_whole(const plugin_device *device, const struct ggml_tensor *tensor)
{
    const struct ggml_tensor *owner = plugin_owner_of(tensor);
    if (fits_a_part(device, owner))
        return true;
    if (plugin_holds(device, tensor) && plugin_chunk_at(tensor, 0).length < ggml_nbytes(tensor))
        return false;
    return owner->buffer && fits_a_part(device, tensor);
}

bool plugin_rows_lie_whole(const plugin_device *device, const struct ggml_tensor *tensor)
{
    return plugin_lies_whole(device, tensor) || has_whole_rows(device, tensor);
}

bool plugin_adjoin(const struct ggml_tensor *a, const struct ggml_tensor *b)
{
    const plugin_memory *memory = a->buffer->context;
    return !a->view_src && !b->view_src && a->buffer == b->buffer && memory->part_count == 1 &&
           ggml_is_contiguous(a) && ggml_is_contiguous(b) &&
           position_of(a) + ggml_nbytes(a) == position_of(b);
}

struct ggml_tensor plugin_scratch_rows(const plugin_device *device, enum ggml_type type,
                                       int64_t length, int64_t rows)
{
    size_t row = ggml_row_size(type, length), all = row * (size_t)rows;
    return (struct ggml_tensor){.type = type,
                                .buffer = device->scratch,
                                .ne = {length, rows, 1, 1},
                                .nb = {ggml_type_size(type), row, all, all},
                                .data = plugin_memory_base()};
}

struct ggml_tensor plugin_view_of(const struct ggml_tensor *tensor, size_t offset)
{
    struct ggml_tensor view = *tensor;
    view.view_src = (struct ggml_tensor *)plugin_owner_of(tensor);
    view.data = (char *)tensor->data + offset;
    view.view_offs += offset;
    return view;
}

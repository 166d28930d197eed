#include "ggml/stream.h"

#include "ggml/pinned.h"
#include "ggml/report.h"

#include <stdlib.h>
#include <string.h>

static bool create_stage(const plugin_device *device, plugin_stage *stage)
{
    stage->host = plugin_pinned_allocate(device, device->stage_bytes);
    return stage->host &&
           plugin_device_allocate(device, CL_MEM_READ_WRITE, device->stage_bytes, &stage->device);
}

static void free_stage(plugin_stage *stage)
{
    if (stage->device)
        clReleaseMemObject(stage->device);
    plugin_pinned_free(stage->host);
}

static bool set_up(plugin_stream *stream)
{
    const plugin_device *device = stream->device;
    cl_int code;
    stream->queue =
        clCreateCommandQueue(clinear_context_cl(device->context), device->info->id, 0, &code);
    if (!plugin_driver_ok(code, "create a queue") || !create_stage(device, &stream->x) ||
        !create_stage(device, &stream->y) ||
        !plugin_device_allocate(device, CL_MEM_READ_ONLY, PLUGIN_MAX_PICKS * sizeof(cl_uint),
                                &stream->experts))
        return false;
    stream->plans.context = device->context;
    stream->plans.x = stream->x.device;
    stream->plans.y = stream->y.device;
    stream->plans.experts = stream->experts;
    return true;
}

plugin_stream *plugin_stream_create(plugin_device *device)
{
    plugin_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    stream->device = device;
    if (set_up(stream))
        return stream;
    plugin_stream_free(stream);
    return NULL;
}

void plugin_stream_free(plugin_stream *stream)
{
    plugin_plans_free(&stream->plans);
    if (stream->experts)
        clReleaseMemObject(stream->experts);
    free_stage(&stream->x);
    free_stage(&stream->y);
    if (stream->queue)
        clReleaseCommandQueue(stream->queue);
    free(stream);
}

static const char *row_of(const struct ggml_tensor *tensor, size_t index)
{
    const char *row = tensor->data;
    for (int axis = 1; axis < GGML_MAX_DIMS; axis++) {
        row += index % (size_t)tensor->ne[axis] * tensor->nb[axis];
        index /= (size_t)tensor->ne[axis];
    }
    return row;
}

/* Q is often in another run than K and V, and only the bytes can tell that their x is the same. */
void plugin_stream_stage(plugin_stream *stream, const struct ggml_tensor *tensor, size_t from,
                         size_t to)
{
    size_t bytes = (size_t)tensor->ne[0] * sizeof(float), offset = to * bytes;
    const char *row = row_of(tensor, from);
    if (offset + bytes <= stream->x_in_step && memcmp(stream->x.host + offset, row, bytes) == 0)
        return;
    memcpy(stream->x.host + offset, row, bytes);
    stream->x_in_step = MIN(stream->x_in_step, offset);
}

static bool write_buffer(plugin_stream *stream, cl_mem buffer, size_t offset, size_t bytes,
                         const void *source)
{
    stream->busy = true;
    return plugin_driver_ok(
        clEnqueueWriteBuffer(stream->queue, buffer, CL_FALSE, offset, bytes, source, 0, NULL, NULL),
        "copy an input to the device");
}

bool plugin_stream_send(plugin_stream *stream, size_t bytes)
{
    size_t sent = stream->x_in_step;
    if (bytes <= sent)
        return true;
    if (!write_buffer(stream, stream->x.device, sent, bytes - sent, stream->x.host + sent))
        return false;
    stream->x_in_step = bytes;
    return true;
}

bool plugin_stream_send_picks(plugin_stream *stream, const int32_t *picks, size_t count)
{
    return write_buffer(stream, stream->experts, 0, count * sizeof *picks, picks);
}

bool plugin_stream_multiply(plugin_stream *stream, const plugin_product *product)
{
    const clinear_plan *plan = plugin_plans_get(&stream->plans, product);
    clinear_error error;
    stream->busy = true;
    return plan && plugin_library_ok(
                       clinear_plan_enqueue(plan, stream->queue, 0, NULL, NULL, &error), &error);
}

bool plugin_stream_receive(plugin_stream *stream, void *destination, size_t bytes)
{
    stream->busy = true;
    return plugin_driver_ok(clEnqueueReadBuffer(stream->queue, stream->y.device, CL_FALSE, 0, bytes,
                                                destination, 0, NULL, NULL),
                            "get a result");
}

bool plugin_stream_wait(plugin_stream *stream)
{
    bool done = !stream->busy || plugin_driver_ok(clFinish(stream->queue), "finish the products");
    stream->busy = false;
    stream->x_source = NULL;
    if (!done)
        stream->x_in_step = 0;
    return done;
}

#include "ggml/stream.h"

#include "ggml/pinned.h"
#include "ggml/report.h"

#include <stdlib.h>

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
    stream->threads = 1;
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

static bool write_buffer(plugin_stream *stream, cl_mem buffer, const void *source, size_t bytes)
{
    stream->busy = true;
    return plugin_driver_ok(
        clEnqueueWriteBuffer(stream->queue, buffer, CL_FALSE, 0, bytes, source, 0, NULL, NULL),
        "copy an input to the device");
}

/* Q is often in another run than K and V, and only the bytes can tell that their x is the same. */
static bool upload(plugin_stream *stream, const struct ggml_tensor *x, plugin_rows rows)
{
    size_t bytes = rows.count * ggml_row_size(x->type, x->ne[0]);
    bool changed = plugin_rows_gather(rows, x, stream->x.host, stream->threads);
    if (!changed && bytes <= stream->x_in_step)
        return true;
    bool queued = write_buffer(stream, stream->x.device, stream->x.host, bytes);
    stream->x_in_step = queued ? bytes : 0;
    return queued;
}

/* A new x has to wait: the queued work may be computing it, or still reading the stage. */
bool plugin_stream_send(plugin_stream *stream, const struct ggml_tensor *x, plugin_rows rows)
{
    bool whole = !rows.picks && rows.count == (size_t)ggml_nrows(x);
    if (whole && stream->x_source == x)
        return true;
    if (!plugin_stream_wait(stream) || !upload(stream, x, rows))
        return false;
    stream->x_source = whole ? x : NULL;
    return true;
}

bool plugin_stream_send_picks(plugin_stream *stream, const int32_t *picks, size_t count)
{
    return write_buffer(stream, stream->experts, picks, count * sizeof *picks);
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

#include "ggml/transfer.h"

#include "ggml/extra.h"
#include "ggml/memory.h"

#include <string.h>

enum { MOST_STAGED_AT_ONCE = PLUGIN_STAGING_BYTES / 4 };

void plugin_watch(plugin_device *device, cl_event launch)
{
    pthread_mutex_lock(&device->transfer_lock);
    cl_int state = CL_COMPLETE;
    if (device->unconfirmed) {
        clGetEventInfo(device->unconfirmed, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       NULL);
        clReleaseEvent(device->unconfirmed);
    }
    plugin_device_check(device, MIN(state, CL_SUCCESS), "run a graph");
    device->unconfirmed = launch;
    pthread_mutex_unlock(&device->transfer_lock);
}

void plugin_confirm(plugin_device *device)
{
    pthread_mutex_lock(&device->transfer_lock);
    if (device->unconfirmed) {
        plugin_device_check(device, clWaitForEvents(1, &device->unconfirmed), "run a graph");
        clReleaseEvent(device->unconfirmed);
        device->unconfirmed = NULL;
    }
    pthread_mutex_unlock(&device->transfer_lock);
}

static void drain(plugin_device *device)
{
    plugin_device_check(device, clFinish(device->queue), "finish the device's work");
}

void plugin_finish(plugin_device *device)
{
    if (!plugin_device_is_reachable(device))
        return;
    drain(device);
    plugin_confirm(device);
}

static void write_chunk(plugin_device *device, clinear_chunk chunk, const void *data, bool waits)
{
    plugin_device_check(device,
                        clEnqueueWriteBuffer(device->queue, chunk.buffer, waits,
                                             (size_t)chunk.offset, (size_t)chunk.length, data, 0,
                                             NULL, NULL),
                        "copy to the device");
}

/* A token has six small inputs, and a wait for each would add up. */
static void write_staged(plugin_device *device, clinear_chunk chunk, const void *data)
{
    size_t size = (size_t)chunk.length;
    pthread_mutex_lock(&device->transfer_lock);
    if (device->staged_bytes + size > sizeof device->staging) {
        drain(device);
        device->staged_bytes = 0;
    }
    write_chunk(device, chunk, memcpy(device->staging + device->staged_bytes, data, size), false);
    device->staged_bytes += GGML_PAD(size, (size_t)PLUGIN_ALIGNMENT);
    pthread_mutex_unlock(&device->transfer_lock);
}

static clinear_chunk chunk_within(const struct ggml_tensor *tensor, size_t offset, size_t size)
{
    clinear_chunk chunk = plugin_chunk_at(tensor, offset);
    chunk.length = MIN(chunk.length, size);
    return chunk;
}

void plugin_upload(plugin_device *device, struct ggml_tensor *tensor, const void *data,
                   size_t offset, size_t size, bool waits)
{
    if (!plugin_device_is_reachable(device) || !plugin_memory_settle(tensor))
        return;
    *plugin_extra_of(tensor) = offset == 0 && size == ggml_nbytes(tensor) ? (void *)data : NULL;
    for (size_t done = 0; done < size;) {
        clinear_chunk chunk = chunk_within(tensor, offset + done, size - done);
        if (chunk.length <= MOST_STAGED_AT_ONCE)
            write_staged(device, chunk, (const char *)data + done);
        else
            write_chunk(device, chunk, (const char *)data + done, waits);
        done += (size_t)chunk.length;
    }
}

void plugin_download(plugin_device *device, const struct ggml_tensor *tensor, void *data,
                     size_t offset, size_t size, bool waits)
{
    if (plugin_device_is_reachable(device) && waits)
        plugin_confirm(device);
    for (size_t done = 0; done < size && !device->damaged;) {
        clinear_chunk chunk = chunk_within(tensor, offset + done, size - done);
        plugin_device_check(device,
                            clEnqueueReadBuffer(device->queue, chunk.buffer, waits,
                                                (size_t)chunk.offset, (size_t)chunk.length,
                                                (char *)data + done, 0, NULL, NULL),
                            "copy from the device");
        done += (size_t)chunk.length;
    }
    if (device->damaged) /* zeros, where ggml might take the bytes for indices */
        memset(data, tensor->type == GGML_TYPE_I32 || tensor->type == GGML_TYPE_I64 ? 0 : 0xff,
               size);
}

static void copy_chunk(plugin_device *device, clinear_chunk from, clinear_chunk to)
{
    plugin_device_check(device,
                        clEnqueueCopyBuffer(device->queue, from.buffer, to.buffer,
                                            (size_t)from.offset, (size_t)to.offset,
                                            (size_t)to.length, 0, NULL, NULL),
                        "copy on the device");
}

void plugin_copy_bytes(plugin_device *device, const struct ggml_tensor *from,
                       const struct ggml_tensor *to)
{
    for (size_t done = 0, size = ggml_nbytes(from);
         done < size && plugin_device_is_reachable(device);) {
        clinear_chunk source = chunk_within(from, done, size - done),
                      target = chunk_within(to, done, (size_t)source.length);
        copy_chunk(device, source, target);
        done += (size_t)target.length;
    }
}

/* OpenCL 1.1 cannot fill, so what is filled is doubled. */
void plugin_fill(plugin_device *device, clinear_chunk chunk, uint8_t value)
{
    if (!plugin_device_is_reachable(device))
        return;
    char pattern[4096];
    clinear_chunk filled = {chunk.buffer, chunk.offset, MIN(chunk.length, sizeof pattern)};
    write_staged(device, filled, memset(pattern, value, sizeof pattern));
    for (; filled.length < chunk.length; filled.length *= 2)
        copy_chunk(device, filled,
                   (clinear_chunk){chunk.buffer, chunk.offset + filled.length,
                                   MIN(filled.length, chunk.length - filled.length)});
}

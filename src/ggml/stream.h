/* One backend's queue, with the two buffers through which all its activations pass.
 *
 * The queue is in order, so each product may reuse the buffers of the one before. */
#ifndef PLUGIN_STREAM_H
#define PLUGIN_STREAM_H

#include "ggml/device.h"
#include "ggml/plans.h"
#include "ggml/rows.h"

enum { PLUGIN_MAX_PICKS = 256 }; /* experts in one launch */

typedef struct {
    cl_mem device;
    char *host; /* pinned */
} plugin_stage;

typedef struct {
    plugin_device *device;
    cl_command_queue queue;
    int threads; /* for copies on the host */
    bool busy;   /* something was queued since the last wait */
    plugin_stage x, y;
    cl_mem experts;
    size_t x_in_step; /* so many leading bytes of x are the same on the host and on the device */
    const struct ggml_tensor *x_source; /* what the queued work has sent whole, if anything */
    plugin_plans plans;
} plugin_stream;

/* NULL on failure. */
plugin_stream *plugin_stream_create(plugin_device *device);
void plugin_stream_free(plugin_stream *stream);

/* Brings the rows to the start of x. It waits first, unless the queued work has this x already. */
bool plugin_stream_send(plugin_stream *stream, const struct ggml_tensor *x, plugin_rows rows);

/* These three only queue: `picks` and `destination` must last until the next wait. */
bool plugin_stream_send_picks(plugin_stream *stream, const int32_t *picks, size_t count);
bool plugin_stream_multiply(plugin_stream *stream, const plugin_product *product);
bool plugin_stream_receive(plugin_stream *stream, void *destination, size_t bytes);

bool plugin_stream_wait(plugin_stream *stream);

#endif

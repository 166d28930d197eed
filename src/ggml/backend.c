#include "ggml/backend.h"

#include "ggml/products.h"
#include "ggml/report.h"

#include <stdlib.h>

static bool moves_no_data(enum ggml_op op)
{
    return op == GGML_OP_NONE || op == GGML_OP_RESHAPE || op == GGML_OP_VIEW ||
           op == GGML_OP_PERMUTE || op == GGML_OP_TRANSPOSE;
}

bool plugin_backend_supports(ggml_backend_dev_t device, const struct ggml_tensor *node)
{
    if (node->op == GGML_OP_MUL_MAT || node->op == GGML_OP_MUL_MAT_ID)
        return plugin_supports_product(device->context, node);
    return moves_no_data(node->op);
}

static bool is_on_host(const struct ggml_tensor *tensor)
{
    return !tensor || (tensor->buffer && ggml_backend_buffer_is_host(tensor->buffer));
}

static bool enqueue_node(ggml_backend_t backend, const struct ggml_tensor *node)
{
    plugin_stream *stream = backend->context;
    if (moves_no_data(node->op) || ggml_is_empty(node) || !(node->flags & GGML_TENSOR_FLAG_COMPUTE))
        return true;
    if (stream->device->damaged)
        return PLUGIN_FAIL("cannot compute %s: an earlier copy of weights failed", node->name);
    if (!plugin_backend_supports(backend->device, node) || !is_on_host(node) ||
        !is_on_host(node->src[1]) || !is_on_host(node->src[2]))
        return PLUGIN_FAIL("cannot compute %s: it is no product of our weights and host memory",
                           node->name);
    return node->op == GGML_OP_MUL_MAT ? plugin_mul_mat(stream, node)
                                       : plugin_mul_mat_id(stream, node);
}

/* The CPU reads the results as soon as this returns. Even a failure has to wait, since queued work
 * writes to the caller's memory. */
static enum ggml_status graph_compute(ggml_backend_t backend, struct ggml_cgraph *graph)
{
    bool queued = true;
    for (int i = 0; i < ggml_graph_n_nodes(graph) && queued; i++)
        queued = enqueue_node(backend, ggml_graph_node(graph, i));
    bool finished = plugin_stream_wait(backend->context);
    return queued && finished ? GGML_STATUS_SUCCESS : GGML_STATUS_FAILED;
}

void plugin_backend_set_threads(ggml_backend_t backend, int threads)
{
    plugin_stream *stream = backend->context;
    stream->threads = MAX(threads, 1);
}

static const char *get_name(ggml_backend_t backend)
{
    return ggml_backend_dev_name(backend->device);
}

static void free_backend(ggml_backend_t backend)
{
    plugin_stream_free(backend->context);
    free(backend);
}

ggml_backend_t plugin_backend_create(ggml_backend_dev_t device)
{
    static ggml_guid guid = "clinear backend";
    ggml_backend_t backend = malloc(sizeof *backend);
    plugin_stream *stream = backend ? plugin_stream_create(device->context) : NULL;
    if (!stream) {
        free(backend);
        return NULL;
    }
    *backend = (struct ggml_backend){
        .guid = &guid,
        .iface = {.get_name = get_name, .free = free_backend, .graph_compute = graph_compute},
        .device = device,
        .context = stream,
    };
    return backend;
}

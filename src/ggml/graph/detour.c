#include "ggml/graph/detour.h"

#include "ggml/extra.h"
#include "ggml/memory.h"
#include "ggml/transfer.h"

#include <stdlib.h>
#include <string.h>

/* The node's operands, and then the node. */
enum { RESULT = GGML_MAX_SRC, TWINS };

static bool is_on_host(const struct ggml_tensor *tensor)
{
    return ggml_backend_buffer_is_host(plugin_owner_of(tensor)->buffer);
}

/* A tensor that is not on the host gets memory of its own there, with its bytes if `is_read`. */
static bool make_twin(const struct ggml_tensor *tensor, bool is_read, struct ggml_tensor *twin,
                      void **memory)
{
    memcpy(twin, tensor, sizeof *twin + plugin_added_name_bytes);
    size_t bytes = ggml_nbytes(tensor);
    if (bytes > 0 && is_on_host(tensor))
        return true;
    twin->buffer = NULL, *plugin_extra_of(twin) = NULL;
    if (!plugin_allocated(*memory = malloc(bytes + PLUGIN_ALIGNMENT)))
        return false;
    twin->data = (char *)*memory + -(uintptr_t)*memory % PLUGIN_ALIGNMENT;
    if (is_read && bytes > 0)
        ggml_backend_tensor_get(tensor, twin->data, 0, bytes);
    return true;
}

static bool compute(struct ggml_tensor *node)
{
    struct ggml_cgraph alone = {.size = 1, .n_nodes = 1, .nodes = &node};
    ggml_backend_t cpu = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, NULL);
    bool computed = cpu && ggml_backend_supports_op(cpu, node) &&
                    ggml_backend_graph_compute(cpu, &alone) == GGML_STATUS_SUCCESS;
    ggml_backend_free(cpu);
    return computed || PLUGIN_FAIL("neither the device nor the CPU can run %s", ggml_op_desc(node));
}

/* ggml uploaded all that this graph reads of the host's memory before its first node ran. */
static void refresh_copies(plugin_device *device, const struct ggml_cgraph *graph, int writer)
{
    const struct ggml_tensor *written = plugin_owner_of(graph->nodes[writer]);
    for (int i = writer + 1; i < graph->n_nodes; i++) {
        for (size_t side = 0; side < GGML_MAX_SRC; side++) {
            struct ggml_tensor *copy = graph->nodes[i]->src[side];
            if (copy && plugin_holds(device, copy) &&
                copy->buffer->usage == GGML_BACKEND_BUFFER_USAGE_COMPUTE &&
                (uintptr_t)*plugin_extra_of(copy) - (uintptr_t)written->data < ggml_nbytes(written))
                plugin_upload(device, copy, *plugin_extra_of(copy), 0, ggml_nbytes(copy), true);
        }
    }
}

clinear_status plugin_detour(plugin_device *device, const struct ggml_cgraph *graph, int index)
{
    struct ggml_tensor *node = graph->nodes[index];
    plugin_whole_tensor twins[TWINS];
    struct ggml_tensor *result = &twins[RESULT].tensor;
    void *memory[TWINS] = {0};
    plugin_finish(device); /* which may still be reading the host's memory */
    bool ready =
        make_twin(node, node->view_src || !ggml_is_contiguous(node), result, &memory[RESULT]);
    for (size_t i = 0; i < GGML_MAX_SRC && ready; i++)
        if (node->src[i])
            ready = make_twin(node->src[i], true, result->src[i] = &twins[i].tensor, &memory[i]);

    bool done = ready && !device->damaged && compute(result);
    if (done && memory[RESULT])
        ggml_backend_tensor_set(node, result->data, 0, ggml_nbytes(node)),
            *plugin_extra_of(node) = NULL;
    else if (done)
        refresh_copies(device, graph, index);
    for (size_t i = 0; i < TWINS; i++)
        free(memory[i]);
    return done ? CLINEAR_OK : ready ? CLINEAR_DRIVER_ERROR : CLINEAR_OUT_OF_MEMORY;
}

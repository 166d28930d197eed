#include "ggml/graph/exact.h"

#include "ggml/ops/table.h"

static const char uncovered[] = "they do not cover that operation";

void plugin_refuse_inexact(const struct ggml_tensor *node, const char *reason)
{
    PLUGIN_TELL("exact numerics refuse %s (%s): %s", ggml_op_desc(node), node->name, reason);
}

/* NULL, or why the node's bits could vary. A product over cells or tokens adds in their order. */
static const char *objection_to(const struct ggml_tensor *node)
{
    switch (plugin_op_of(node)) {
    case PLUGIN_MUL_MAT:
        return plugin_op_of(plugin_owner_of(node->src[0])) == PLUGIN_NONE
                   ? NULL
                   : "they cover products with weights alone";
    case PLUGIN_SOFT_MAX:
        return node->src[1] ? "attention must be flash attention" : NULL;
    case PLUGIN_MUL_MAT_ID:
    case PLUGIN_FLASH_ATTN_EXT:
    case PLUGIN_ROPE:
    case PLUGIN_ARGSORT:
    case PLUGIN_TOP_K:
    case PLUGIN_ARGMAX:
    case PLUGIN_CPY:
    case PLUGIN_CONT:
    case PLUGIN_DUP:
    case PLUGIN_CONCAT:
    case PLUGIN_PAD:
    case PLUGIN_GET_ROWS:
    case PLUGIN_SET_ROWS:
        return NULL;
    default:
        return cln_operator_named(ggml_op_desc(node)) == CLN_OPERATOR_COUNT ? uncovered : NULL;
    }
}

static bool is_ours(const plugin_device *device, const struct ggml_tensor *node)
{
    ggml_backend_buffer_t buffer = plugin_owner_of(node)->buffer;
    return !buffer || buffer->buft->iface.get_name == device->buffer_type.iface.get_name;
}

/* These change no value, or round it just once. llama.cpp begins with them on the CPU. */
static bool is_exact_anywhere(const struct ggml_tensor *node)
{
    plugin_op op = plugin_op_of(node);
    return op == PLUGIN_GET_ROWS || op == PLUGIN_CONT || op == PLUGIN_PAD ||
           (op == PLUGIN_SCALE && ggml_get_op_params_f32(node, 1) == 0);
}

/* A part of a graph shares the whole one's set of tensors. */
static const struct ggml_tensor *left_elsewhere(const plugin_device *device,
                                                const struct ggml_cgraph *graph)
{
    const struct ggml_hash_set *all = &graph->visited_hash_set;
    for (size_t i = 0; all->used && i < all->size; i++)
        if (ggml_bitset_get(all->used, i) && plugin_has_work(all->keys[i]) &&
            !is_ours(device, all->keys[i]) && !is_exact_anywhere(all->keys[i]))
            return all->keys[i];
    return NULL;
}

bool plugin_can_be_exact(const plugin_device *device, const struct ggml_cgraph *graph)
{
    const struct ggml_tensor *stray = left_elsewhere(device, graph);
    if (stray)
        return plugin_refuse_inexact(
                   stray,
                   "it is left to the CPU, as are layers or a cache that are not on the device"),
               false;
    for (int i = 0; i < graph->n_nodes; i++) {
        const char *objection =
            plugin_has_work(graph->nodes[i]) ? objection_to(graph->nodes[i]) : NULL;
        if (objection)
            return plugin_refuse_inexact(graph->nodes[i], objection), false;
    }
    return true;
}

#include "ggml/graph/window.h"

#include "ggml/ops/table.h"

bool plugin_has_work(const struct ggml_tensor *node)
{
    return node->flags & GGML_TENSOR_FLAG_COMPUTE && !plugin_is_view(node) && !ggml_is_empty(node);
}

plugin_window plugin_window_at(const struct ggml_cgraph *graph, const bool *fusable, int first)
{
    plugin_window window = {.graph = graph};
    for (int i = first; i < graph->n_nodes && window.count < PLUGIN_WINDOW_NODES; i++) {
        if (fusable[i])
            window.nodes[window.count++] = graph->nodes[i];
        else if (plugin_has_work(graph->nodes[i]))
            break;
    }
    return window;
}

int plugin_readers(const struct ggml_cgraph *graph, const struct ggml_tensor *tensor)
{
    const struct ggml_hash_set *known = &graph->visited_hash_set;
    size_t slot = graph->use_counts ? ggml_hash_find(known, tensor) : GGML_HASHSET_FULL;
    bool is_counted = slot != GGML_HASHSET_FULL && ggml_bitset_get(known->used, slot) &&
                      !(tensor->flags & GGML_TENSOR_FLAG_OUTPUT);
    return is_counted ? graph->use_counts[slot] : -1;
}

bool plugin_is_reshaped(const struct ggml_tensor *operand, const struct ggml_tensor *result)
{
    while (operand && operand != result && plugin_is_view(operand) && ggml_is_contiguous(operand) &&
           ggml_nelements(operand) == ggml_nelements(result))
        operand = operand->src[0];
    return operand == result;
}

static bool is_private(const plugin_window *window, const struct ggml_tensor *operand,
                       const struct ggml_tensor *result)
{
    while (operand != result && plugin_readers(window->graph, operand) == 1)
        operand = operand->src[0];
    return operand == result && plugin_readers(window->graph, result) == 1 && !result->view_src;
}

bool plugin_is_only_for(const plugin_window *window, const struct ggml_tensor *result,
                        const struct ggml_tensor *operand)
{
    return plugin_is_reshaped(operand, result) && is_private(window, operand, result);
}

const struct ggml_tensor *plugin_next_node(const plugin_window *window)
{
    size_t taken = plugin_taken_count(window);
    return taken > 0 && taken < window->count ? window->nodes[taken] : NULL;
}

const struct ggml_tensor *plugin_sole_reader(const plugin_window *window,
                                             const struct ggml_tensor *result, plugin_op op,
                                             const struct ggml_tensor **other)
{
    for (size_t i = 0; i < window->count; i++) {
        const struct ggml_tensor *node = window->nodes[i];
        for (size_t side = 0; side < 2 && plugin_op_of(node) == op; side++) {
            if (plugin_is_only_for(window, result, node->src[side])) {
                if (other)
                    *other = node->src[1 - side];
                return node;
            }
        }
    }
    return NULL;
}

void plugin_take(plugin_window *window, const struct ggml_tensor *node)
{
    for (size_t i = 0; i < window->count; i++)
        window->taken |= (uint32_t)(window->nodes[i] == node) << i;
}

const struct ggml_tensor *plugin_take_next(plugin_window *window, plugin_op op)
{
    const struct ggml_tensor *node = plugin_next_node(window);
    if (!node || plugin_op_of(node) != op)
        return NULL;
    plugin_take(window, node);
    return node;
}

const struct ggml_tensor *plugin_take_reader(plugin_window *window,
                                             const struct ggml_tensor *result, plugin_op op,
                                             const struct ggml_tensor **other)
{
    const struct ggml_tensor *node = result ? plugin_sole_reader(window, result, op, other) : NULL;
    if (!node || node != plugin_next_node(window) || ggml_nelements(node) != ggml_nelements(result))
        return NULL;
    plugin_take(window, node);
    return node;
}

size_t plugin_taken_count(const plugin_window *window)
{
    return window->taken & (window->taken + 1) ? 0 : (size_t)__builtin_popcount(window->taken);
}

bool plugin_may_write(const struct ggml_tensor *out, const struct ggml_tensor *in)
{
    return !plugin_overlap(out, in) || plugin_coincide(out, in);
}

bool plugin_is_unary(const struct ggml_tensor *node, enum ggml_unary_op op)
{
    return node && plugin_op_of(node) == PLUGIN_UNARY && ggml_get_unary_op(node) == op;
}

bool plugin_is_float_vector(const struct ggml_tensor *tensor, int64_t length)
{
    return ggml_is_vector(tensor) && plugin_has_float_rows(tensor) && tensor->ne[0] == length;
}

bool plugin_picks_one_state(const struct ggml_tensor *node)
{
    const struct ggml_tensor *cache = node->src[0];
    return cache->type == GGML_TYPE_F32 && ggml_is_contiguous(cache) && ggml_is_matrix(cache) &&
           cache->buffer != node->buffer && ggml_is_vector(node);
}

/* Fusions for the recurrent layers of hybrid models, whose many small nodes cost a launch each. */
#include "ggml/graph/fusions.h"

#include <string.h>

static bool is_unary(const struct ggml_tensor *node, enum ggml_unary_op op)
{
    return node && node->op == GGML_OP_UNARY && ggml_get_unary_op(node) == op;
}

/* Takes the next node if it alone reads the result, with `op`. */
static const struct ggml_tensor *take_reader(plugin_window *window,
                                             const struct ggml_tensor *result, enum ggml_op op,
                                             const struct ggml_tensor **other)
{
    const struct ggml_tensor *node = result ? plugin_sole_reader(window, result, op, other) : NULL;
    if (!node || node != plugin_next_node(window) || ggml_nelements(node) != ggml_nelements(result))
        return NULL;
    plugin_take(window, node);
    return node;
}

static bool is_float_vector(const struct ggml_tensor *tensor, int64_t length)
{
    return ggml_is_vector(tensor) && plugin_has_float_rows(tensor) && tensor->ne[0] == length;
}

bool plugin_fuse_convolution(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *node = window->nodes[0], *bias = NULL;
    const struct ggml_tensor *sum = take_reader(window, node, GGML_OP_ADD, &bias);
    const struct ggml_tensor *out = take_reader(window, sum ? sum : node, GGML_OP_UNARY, NULL);
    if (!is_unary(out, GGML_UNARY_OP_SILU) || !ggml_are_same_shape(out, node) ||
        !plugin_has_float_rows(out) || (sum && !is_float_vector(bias, node->ne[0])) ||
        plugin_overlap(out, node->src[0]) || plugin_overlap(out, node->src[1]) ||
        (sum && plugin_overlap(out, bias)))
        return false;
    plugin_emit_convolved(builder, node, sum ? bias : NULL, true, out);
    return true;
}

/* Takes the next node if it copies the last states to the cache. Where they are also read from
 * there, one sequence could overwrite another's. */
static void take_keeping(plugin_window *window, plugin_recurrence *of)
{
    const struct ggml_tensor *copy = plugin_next_node(window), states = plugin_last_states_of(of);
    if (!copy || copy->op != GGML_OP_CPY || copy->type != GGML_TYPE_F32 ||
        !ggml_is_contiguous(copy) || !ggml_is_contiguous(copy->src[0]) ||
        copy->src[0]->view_src != of->node || copy->src[0]->view_offs != states.view_offs ||
        ggml_nbytes(copy) != ggml_nbytes(&states) || copy->buffer == of->node->buffer ||
        (states.ne[3] > 1 && plugin_overlap(copy, of->state)))
        return;
    plugin_take(window, of->kept = copy);
}

bool plugin_fuse_keeping(plugin_builder *builder, plugin_window *window)
{
    plugin_recurrence is = plugin_recurrence_of(window->nodes[0]);
    take_keeping(window, &is);
    if (is.kept)
        plugin_emit_recurred(builder, &is);
    return is.kept != NULL;
}

/* Takes the next node if it is a product with a row for each token and a value for each head. */
static const struct ggml_tensor *take_gate(plugin_window *window, plugin_product *product)
{
    const struct ggml_tensor *node = plugin_next_node(window);
    if (!node || node->op != GGML_OP_MUL_MAT || !ggml_is_matrix(node))
        return NULL;
    plugin_take(window, node);
    *product = (plugin_product){.w = node->src[0], .x = node->src[1]};
    return node;
}

/* The gates go to the scratch, since ggml may have given both one place. */
static void emit_gate(plugin_builder *builder, plugin_product product, size_t turn,
                      struct ggml_tensor *operand)
{
    struct ggml_tensor y =
        plugin_scratch_rows(builder->device, GGML_TYPE_F32, product.w->ne[1], product.x->ne[1]);
    y.data = (char *)y.data + turn * ggml_nbytes(&y);
    product.y = &y;
    plugin_emit_product(builder, &product);
    memcpy(y.ne, operand->ne, sizeof y.ne);
    memcpy(y.nb, operand->nb, sizeof y.nb);
    *operand = y;
}

/* The norms of a delta net's queries and keys, its two gates, and the net itself. */
bool plugin_fuse_delta_net(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *queries = window->nodes[0], *keys = window->nodes[1], *rate = NULL;
    plugin_product gate, strength;
    plugin_take(window, keys);
    const struct ggml_tensor *sum = take_gate(window, &gate);
    const struct ggml_tensor *time =
        take_reader(window, take_reader(window, sum, GGML_OP_ADD, &gate.bias), GGML_OP_UNARY, NULL);
    const struct ggml_tensor *decay = take_reader(window, time, GGML_OP_MUL, &rate);
    const struct ggml_tensor *share =
        take_reader(window, take_gate(window, &strength), GGML_OP_UNARY, NULL);
    const struct ggml_tensor *net = plugin_next_node(window);
    if (!decay || !net || net->op != GGML_OP_GATED_DELTA_NET || keys->op != GGML_OP_L2_NORM ||
        !is_unary(time, GGML_UNARY_OP_SOFTPLUS) || !is_unary(share, GGML_UNARY_OP_SIGMOID))
        return false;

    const struct ggml_tensor *skipped[] = {queries, keys, NULL, decay, share};
    for (size_t i = 0; i < sizeof skipped / sizeof *skipped; i++)
        if (skipped[i] && !plugin_is_only_for(window, skipped[i], net->src[i]))
            return false;
    plugin_recurrence is = plugin_recurrence_of(net);
    int64_t heads = is.value->ne[1];
    is.query = queries->src[0], is.key = keys->src[0], is.rate = rate;
    is.epsilon = ggml_get_op_params_f32(keys, 0);
    if (is.gate.ne[0] != 1 || sum->ne[0] != heads || strength.w->ne[1] != heads ||
        !is_float_vector(rate, heads) || !is_float_vector(gate.bias, heads) ||
        !ggml_are_same_shape(is.query, net->src[0]) || !ggml_are_same_shape(is.key, net->src[1]) ||
        is.epsilon != ggml_get_op_params_f32(queries, 0) || plugin_overlap(net, is.query) ||
        plugin_overlap(net, is.key) || plugin_overlap(net, rate) ||
        2 * ggml_nbytes(sum) > builder->device->scratch_bytes)
        return false;
    plugin_take(window, net);
    take_keeping(window, &is);
    emit_gate(builder, gate, 0, &is.gate);
    emit_gate(builder, strength, 1, &is.strength);
    plugin_emit_recurred(builder, &is);
    return true;
}

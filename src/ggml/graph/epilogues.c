/* Fusions of a product or a norm with the elementwise nodes that follow it. */
#include "ggml/graph/fusions.h"

/* The next node, if it is `op` on the result and on rows of f32 as long, which it gives as `other`.
 */
static const struct ggml_tensor *take_rowwise(plugin_window *window,
                                              const struct ggml_tensor *result, plugin_op op,
                                              const struct ggml_tensor **other)
{
    const struct ggml_tensor *operand, *node = plugin_sole_reader(window, result, op, &operand);
    if (!node || node != plugin_next_node(window) || !ggml_are_same_shape(node, result) ||
        !plugin_has_float_rows(node) || !plugin_has_float_rows(operand) ||
        operand->ne[0] != node->ne[0] ||
        !ggml_are_same_shape(node->src[operand == node->src[0]], result))
        return NULL;
    plugin_take(window, node);
    *other = operand;
    return node;
}

bool plugin_fuse_norm(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *norm = window->nodes[0], *weight, *addend = NULL;
    const struct ggml_tensor *weighted = take_rowwise(window, norm, PLUGIN_MUL, &weight);
    if (!weighted)
        return false;
    const struct ggml_tensor *sum = take_rowwise(window, weighted, PLUGIN_ADD, &addend),
                             *out = sum ? sum : weighted;
    if (!plugin_may_write(out, norm->src[0]) || !plugin_may_write(out, weight) ||
        !plugin_may_write(out, addend))
        return false;
    plugin_emit_scaled_norm(builder, norm, weight, addend, out);
    return true;
}

/* A weighted norm, times the SiLU of a product that comes after it. The product runs first, into
 * the scratch, since ggml may have given it the place of the norm's operand. */
bool plugin_fuse_gated_norm(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *norm = window->nodes[0], *weight, *factor;
    const struct ggml_tensor *weighted = take_rowwise(window, norm, PLUGIN_MUL, &weight);
    if (!weighted)
        return false;
    const struct ggml_tensor *product = plugin_take_next(window, PLUGIN_MUL_MAT);
    const struct ggml_tensor *gate = plugin_take_reader(window, product, PLUGIN_UNARY, NULL);
    if (!plugin_is_unary(gate, GGML_UNARY_OP_SILU) || !ggml_are_same_shape(gate, norm) ||
        ggml_nbytes(product) > builder->device->scratch_bytes)
        return false;
    const struct ggml_tensor *out = take_rowwise(window, weighted, PLUGIN_MUL, &factor);
    if (!out || factor != gate || !plugin_is_only_for(window, gate, factor) ||
        !plugin_may_write(out, norm->src[0]) || !plugin_may_write(out, weight))
        return false;
    const struct ggml_tensor y = plugin_in_scratch(builder->device, product),
                             gates = plugin_in_scratch(builder->device, gate);
    plugin_emit_product(builder,
                        &(plugin_product){.w = product->src[0], .x = product->src[1], .y = &y});
    plugin_emit_gated_norm(builder, norm, weight, &gates, out);
    return true;
}

/* An activation and the product that it gates. */
bool plugin_fuse_gating(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *node = window->nodes[0], *factor;
    const struct ggml_tensor *out = plugin_sole_reader(window, node, PLUGIN_MUL, &factor);
    if (!out || out != plugin_next_node(window) || !ggml_are_same_shape(out, node) ||
        !ggml_are_same_shape(out->src[factor == out->src[0]], node) ||
        !plugin_may_write(out, node->src[0]) || !plugin_may_write(out, factor))
        return false;
    plugin_take(window, out);
    plugin_emit_scaled_map(builder, node, factor, out);
    return true;
}

/* For a single token, the second of two addends is the residual, and so is a lone one. */
bool plugin_fuse_additions(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *node = window->nodes[0], *first, *second;
    plugin_product product = {.w = node->src[0], .x = node->src[1]};
    if (!ggml_is_matrix(node) || !(product.y = take_rowwise(window, node, PLUGIN_ADD, &first)))
        return false;
    const struct ggml_tensor *sum =
        ggml_is_vector(first) ? take_rowwise(window, product.y, PLUGIN_ADD, &second) : NULL;
    if (sum)
        product.y = sum, product.bias = first, product.residual = second;
    else if (ggml_are_same_shape(first, node))
        product.residual = first;
    else
        product.bias = first;
    if ((product.bias && !ggml_is_vector(product.bias)) ||
        (product.residual && !ggml_are_same_shape(product.residual, node)))
        return false;
    plugin_emit_product(builder, &product);
    return true;
}

/* CLINEAR_IDENTITY for one that plans lack. */
static clinear_activation activation_of(const struct ggml_tensor *glu)
{
    switch (ggml_get_glu_op(glu)) {
    case GGML_GLU_OP_REGLU:
        return CLINEAR_RELU;
    case GGML_GLU_OP_SWIGLU:
        return CLINEAR_SILU;
    case GGML_GLU_OP_GEGLU:
        return CLINEAR_GELU_TANH;
    case GGML_GLU_OP_GEGLU_ERF:
        return CLINEAR_GELU;
    default:
        return CLINEAR_IDENTITY;
    }
}

static struct ggml_tensor half_of_rows(const struct ggml_tensor *both, bool second)
{
    struct ggml_tensor half =
        plugin_view_of(both, second ? (size_t)both->ne[1] / 2 * both->nb[1] : 0);
    half.ne[1] /= 2;
    return half;
}

static bool are_twins(const struct ggml_tensor *a, const struct ggml_tensor *b)
{
    return a->op == b->op && a->src[1] == b->src[1] && a->src[2] == b->src[2] &&
           ggml_are_same_shape(a->src[0], b->src[0]) && ggml_are_same_stride(a->src[0], b->src[0]);
}

/* Gate and up are two products, or the halves of one. */
bool plugin_fuse_gate(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *node = window->nodes[0], *twin,
                             *glu = plugin_sole_reader(window, node, PLUGIN_GLU, &twin);
    if (!glu || activation_of(glu) == CLINEAR_IDENTITY || !ggml_are_same_shape(glu->src[0], node))
        return false;
    if (twin && (twin != window->nodes[1] || !are_twins(node, twin) ||
                 plugin_sole_reader(window, twin, PLUGIN_GLU, NULL) != glu))
        return false;
    plugin_take(window, twin);
    plugin_take(window, glu);
    if (plugin_taken_count(window) == 0 || (!twin && node->ne[0] % 2))
        return false;

    /* The library checks each plan by itself, and a product may take several. */
    const struct ggml_tensor *read[] = {node->src[0], node->src[1], node->src[2],
                                        twin ? twin->src[0] : NULL};
    for (size_t i = 0; i < sizeof read / sizeof *read; i++)
        if (plugin_overlap(glu, read[i]))
            return false;

    bool gate_is_second = twin ? glu->src[0] == twin : ggml_get_op_params_i32(glu, 1);
    const struct ggml_tensor weights[2] = {twin ? *node->src[0] : half_of_rows(node->src[0], false),
                                           twin ? *twin->src[0] : half_of_rows(node->src[0], true)};
    const plugin_product product = {.w = &weights[!gate_is_second],
                                    .gate = &weights[gate_is_second],
                                    .x = node->src[1],
                                    .ids = node->src[2],
                                    .y = glu,
                                    .activation = activation_of(glu)};
    (product.ids ? plugin_emit_routed_product : plugin_emit_product)(builder, &product);
    return true;
}

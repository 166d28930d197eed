#include "ggml/graph/convolutions.h"

#include "ggml/graph/fusions.h"

/* Whether the copy takes all but the oldest of each channel's values, to a whole cell. */
static bool keeps_newest(const struct ggml_tensor *copy, const struct ggml_tensor *joined,
                         const struct ggml_tensor *cache)
{
    const struct ggml_tensor *newest = copy->src[0];
    return newest->src[0] == joined && newest->view_offs == sizeof(float) &&
           ggml_are_same_shape(newest, joined->src[0]) && newest->nb[0] == sizeof(float) &&
           newest->nb[1] == joined->nb[1] && copy->type == GGML_TYPE_F32 &&
           ggml_is_contiguous(copy) && plugin_owner_of(copy) == plugin_owner_of(cache) &&
           cache->view_offs == 0 && copy->view_offs % cache->nb[1] == 0;
}

bool plugin_take_history(const plugin_builder *builder, plugin_window *window,
                         plugin_convolution *is)
{
    plugin_window own = *window;
    const struct ggml_tensor *past = own.nodes[0];
    const struct ggml_tensor *product = plugin_take_next(&own, PLUGIN_MUL_MAT);
    const struct ggml_tensor *joined = plugin_take_next(&own, PLUGIN_CONCAT);
    const struct ggml_tensor *copy = plugin_take_next(&own, PLUGIN_CPY);
    if (!product || !joined || !copy || !plugin_picks_one_state(past) ||
        !plugin_is_only_for(&own, past, joined->src[0]) || !ggml_is_matrix(joined) ||
        joined->ne[0] > CLN_MOST_SLID || joined->ne[0] != joined->src[0]->ne[0] + 1 ||
        !keeps_newest(copy, joined, past->src[0]) || plugin_readers(own.graph, joined) != 2 ||
        plugin_readers(own.graph, copy->src[0]) != 1 || plugin_owner_of(joined->src[1]) != product)
        return false;

    /* ggml may lay the result on a product that nothing else reads. */
    bool in_scratch = plugin_is_only_for(&own, product, joined->src[1]) &&
                      ggml_nbytes(product) <= builder->device->scratch_bytes;
    if (!in_scratch && plugin_overlap(product, past->src[1]))
        return false;
    *is = (plugin_convolution){
        .past = past, .product = product, .joined = joined, .kept = copy, .in_scratch = in_scratch};
    *window = own;
    return true;
}

static bool spares_history(const plugin_convolution *is)
{
    return is->node->src[0] == is->joined && is->node->ne[1] == 1 &&
           !plugin_overlap(is->out, is->past->src[1]) &&
           (is->in_scratch || !plugin_overlap(is->out, is->product));
}

bool plugin_take_convolution(plugin_window *window, const struct ggml_tensor *node,
                             plugin_convolution *is)
{
    if (!node)
        return false;
    const struct ggml_tensor *bias, *sum = plugin_take_reader(window, node, PLUGIN_ADD, &bias);
    is->node = node, is->bias = sum ? bias : NULL;
    is->out = plugin_take_reader(window, sum ? sum : node, PLUGIN_UNARY, NULL);
    return plugin_is_unary(is->out, GGML_UNARY_OP_SILU) && ggml_are_same_shape(is->out, node) &&
           plugin_has_float_rows(is->out) && (!sum || plugin_is_float_vector(bias, node->ne[0])) &&
           !plugin_overlap(is->out, node->src[1]) && !plugin_overlap(is->out, is->bias) &&
           (is->past ? spares_history(is) : !plugin_overlap(is->out, node->src[0]));
}

bool plugin_fuse_convolution(plugin_builder *builder, plugin_window *window)
{
    plugin_convolution is = {0};
    if (!plugin_take_convolution(window, window->nodes[0], &is))
        return false;
    plugin_emit_convolved(builder, &is);
    return true;
}

bool plugin_fuse_slide(plugin_builder *builder, plugin_window *window)
{
    plugin_convolution is;
    if (!plugin_take_history(builder, window, &is) ||
        !plugin_take_convolution(window, plugin_take_next(window, PLUGIN_SSM_CONV), &is))
        return false;
    plugin_emit_convolved(builder, &is);
    return true;
}

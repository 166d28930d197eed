/* Operations on whole rows of f32: softmax and sorting. */
#include "ggml/ops/ops.h"

enum { MOST_SORTED = 1024 }; /* the time grows with the square */

bool plugin_supports_softmax(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *mask = node->src[1];
    (void)device;
    return plugin_has_float_rows(node->src[0]) && plugin_has_float_rows(node) &&
           (!mask || mask->type == GGML_TYPE_F16 || mask->type == GGML_TYPE_F32);
}

void plugin_emit_softmax(plugin_builder *builder, const struct ggml_tensor *node)
{
    const struct ggml_tensor *x = node->src[0], *mask = node->src[1], *sinks = node->src[2];
    cln_softmax is = {.x = plugin_describe(x),
                      .mask = plugin_describe(mask),
                      .sinks = plugin_describe(sinks),
                      .out = plugin_describe(node),
                      .scale = ggml_get_op_params_f32(node, 0),
                      .slopes = plugin_slopes_of(ggml_get_op_params_f32(node, 1), x->ne[2])};
    const cln_job job = {CLN_SOFTMAX, .m = (uint64_t)ggml_nrows(x), .k = is.x.size[0]};
    plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job),
                                                PLUGIN_TENSORS(x, mask, sinks, node),
                                                PLUGIN_ARGUMENTS(is), .group_work = 3 * job.k});
}

bool plugin_supports_argsort(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return plugin_has_float_rows(node->src[0]) && node->ne[0] <= MOST_SORTED;
}

void plugin_emit_argsort(plugin_builder *builder, const struct ggml_tensor *node)
{
    const struct ggml_tensor *x = node->src[0];
    cln_argsort is = {.count = (unsigned)ggml_nelements(x),
                      .x = plugin_describe(x),
                      .out = plugin_describe(node),
                      .descending = ggml_get_op_params_i32(node, 0) == GGML_SORT_ORDER_DESC};
    plugin_kernel kernel = plugin_choose(builder, (cln_job){CLN_SORTING, .m = is.count});
    plugin_add_launch(builder,
                      &(plugin_launch){kernel, PLUGIN_TENSORS(x, node), PLUGIN_ARGUMENTS(is),
                                       .group_work = kernel.needs.rows * is.x.size[0]});
}

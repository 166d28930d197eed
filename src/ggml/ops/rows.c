/* Operations on whole rows of f32: norms, sums, softmax and sorting. */
#include "ggml/ops/ops.h"

enum { MOST_SORTED = 1024 }; /* the time grows with the square */

bool plugin_supports_rows(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return plugin_has_float_rows(node->src[0]) && plugin_has_float_rows(node);
}

static void emit_norm(plugin_builder *builder, uint32_t kind, const struct ggml_tensor *node,
                      const struct ggml_tensor *weight, const struct ggml_tensor *addend,
                      const struct ggml_tensor *out)
{
    const struct ggml_tensor *x = node->src[0];
    cln_norm is = {.x = plugin_describe(x),
                   .weight = plugin_describe(weight),
                   .addend = plugin_describe(addend),
                   .out = plugin_describe(out),
                   .epsilon = ggml_get_op_params_f32(node, 0)};
    const cln_job job = {CLN_NORM, .m = (uint64_t)ggml_nrows(x), .k = is.x.size[0],
                         .of.norm_kind = kind};
    plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job),
                                                PLUGIN_TENSORS(x, weight, addend, out),
                                                PLUGIN_ARGUMENTS(is), .group_work = job.k});
}

void plugin_emit_scaled_norm(plugin_builder *builder, const struct ggml_tensor *node,
                             const struct ggml_tensor *weight, const struct ggml_tensor *addend,
                             const struct ggml_tensor *out)
{
    uint32_t kind = plugin_op_of(node) == PLUGIN_RMS_NORM  ? CLN_RMS_NORM
                    : plugin_op_of(node) == PLUGIN_NORM    ? CLN_CENTRED_NORM
                    : plugin_op_of(node) == PLUGIN_L2_NORM ? CLN_L2_NORM
                                                           : CLN_ROW_SUM;
    emit_norm(builder, kind, node, weight, addend, out);
}

void plugin_emit_gated_norm(plugin_builder *builder, const struct ggml_tensor *node,
                            const struct ggml_tensor *weight, const struct ggml_tensor *gate,
                            const struct ggml_tensor *out)
{
    emit_norm(builder, CLN_GATED_NORM, node, weight, gate, out);
}

void plugin_emit_norm(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_emit_scaled_norm(builder, node, NULL, NULL, node);
}

bool plugin_supports_softmax(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *mask = node->src[1];
    return plugin_supports_rows(device, node) && (!mask || plugin_is_plain(mask->type));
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

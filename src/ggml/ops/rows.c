/* Operations on whole rows of f32: softmax, running sums, and rows that are made from nothing. */
#include "ggml/ops/ops.h"

#include <math.h>

bool plugin_supports_softmax(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *mask = node->src[1];
    (void)device;
    return plugin_has_float_rows(node->src[0]) && plugin_has_float_rows(node) &&
           (!mask || mask->type == GGML_TYPE_F16 || mask->type == GGML_TYPE_F32);
}

void plugin_add_softmax(plugin_builder *builder, const plugin_tensor tensors[4], cln_softmax is)
{
    is.x = plugin_describe(tensors[0]), is.mask = plugin_describe(tensors[1]);
    is.sinks = plugin_describe(tensors[2]), is.out = plugin_describe(tensors[3]);
    const cln_job job = {CLN_SOFTMAX, .m = (uint64_t)ggml_nrows(tensors[0]), .k = is.x.size[0]};
    plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job), tensors, 4,
                                                PLUGIN_ARGUMENTS(is), .group_work = 3 * job.k});
}

void plugin_emit_softmax(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_add_softmax(
        builder, (plugin_tensor[]){node->src[0], node->src[1], node->src[2], node},
        (cln_softmax){.slopes = plugin_slopes_of(ggml_get_op_params_f32(node, 1), node->ne[2]),
                      .scale = ggml_get_op_params_f32(node, 0)});
}

bool plugin_supports_accumulation(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return plugin_has_float_rows(node->src[0]) && plugin_has_float_rows(node);
}

void plugin_emit_accumulation(plugin_builder *builder, const struct ggml_tensor *node)
{
    cln_accumulation is = {.x = plugin_describe(node->src[0]), .out = plugin_describe(node)};
    plugin_kernel kernel = plugin_choose(
        builder, (cln_job){CLN_ACCUMULATION, .m = (uint64_t)ggml_nrows(node), .k = is.x.size[0]});
    uint64_t lanes = cln_lanes(&kernel.chosen);
    plugin_add_launch(builder, &(plugin_launch){kernel, PLUGIN_TENSORS(node->src[0], node),
                                                PLUGIN_ARGUMENTS(is),
                                                .group_work = 2 * kernel.job.k + lanes * lanes});
}

bool plugin_supports_ramp(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return plugin_is_plain(node->type) && (!node->src[0] || plugin_is_plain(node->src[0]->type));
}

/* A range has a start, an end and a step. Waves have their count, and their longest period. */
void plugin_emit_ramp(plugin_builder *builder, const struct ggml_tensor *node)
{
    cln_ramp is = {.count = (unsigned)ggml_nelements(node),
                   plugin_describe(node->src[0]),
                   plugin_describe(node)};
    if (node->src[0]) {
        is.frequencies = plugin_parameter(node, 0) / 2;
        is.step = (float)(-log2(plugin_parameter(node, 1)) / MAX(is.frequencies, 1));
    } else {
        is.start = ggml_get_op_params_f32(node, 0), is.step = ggml_get_op_params_f32(node, 2);
    }
    plugin_add_launch(builder,
                      &(plugin_launch){plugin_choose(builder, (cln_job){CLN_RAMP, .m = is.count}),
                                       PLUGIN_TENSORS(node->src[0], node), PLUGIN_ARGUMENTS(is)});
}

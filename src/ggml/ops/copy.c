/* Operations that move values: copies, conversions, and picking rows. */
#include "ggml/ops/ops.h"

/* A lane's unit must lie in one row on both sides. Only products have the codebooks. */
static bool can_copy(const struct ggml_tensor *from, const struct ggml_tensor *to)
{
    if (ggml_is_quantized(from->type))
        return plugin_can_decode(from->type) && !cln_format_of(from->type)->book &&
               plugin_has_packed_rows(from) && plugin_is_plain(to->type) && to->ne[0] % 8 == 0;
    if (ggml_is_quantized(to->type))
        return plugin_can_encode(to->type) && plugin_is_plain(from->type) &&
               from->ne[0] % ggml_blck_size(to->type) == 0;
    return (plugin_is_plain(from->type) && plugin_is_plain(to->type)) ||
           (from->type == GGML_TYPE_I32 && to->type == GGML_TYPE_I32);
}

/* Plain types are arguments, so one program serves them all. */
static const cln_format *format_for_copy(const struct ggml_tensor *tensor)
{
    return cln_format_of(ggml_is_quantized(tensor->type) ? tensor->type : GGML_TYPE_F32);
}

static void add_copy(plugin_builder *builder, const struct ggml_tensor *from,
                     const struct ggml_tensor *to, const struct ggml_tensor *rows, bool scatters)
{
    const struct ggml_tensor *walked = scatters ? from : to, *picked = scatters ? to : from;
    cln_copy is = {.from = plugin_describe(from),
                   .to = plugin_describe(to),
                   .rows = {plugin_describe(rows), (unsigned)picked->ne[1]},
                   .scatters = scatters};
    if (rows)
        is.from.size[1] = is.to.size[1] = (unsigned)walked->ne[1];
    cln_job job = {CLN_COPY, format_for_copy(from), .of.second = format_for_copy(to)};
    job.m = is.count =
        (unsigned)ggml_nelements(walked) / cln_copied_together(job.format, job.of.second);
    plugin_add_launch(builder,
                      &(plugin_launch){plugin_choose(builder, job), PLUGIN_TENSORS(from, rows, to),
                                       PLUGIN_ARGUMENTS(is)});
}

bool plugin_supports_copy(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return can_copy(node->src[0], node);
}

void plugin_emit_copy(plugin_builder *builder, const struct ggml_tensor *node)
{
    add_copy(builder, node->src[0], node, NULL, false);
}

void plugin_emit_get_rows(plugin_builder *builder, const struct ggml_tensor *node)
{
    add_copy(builder, node->src[0], node, node->src[1], false);
}

void plugin_emit_set_rows(plugin_builder *builder, const struct ggml_tensor *node)
{
    add_copy(builder, node->src[0], node, node->src[1], true);
}

bool plugin_supports_concat(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return can_copy(node->src[0], node) && can_copy(node->src[1], node) &&
           !ggml_is_quantized(node->type);
}

static void add_join(plugin_builder *builder, const struct ggml_tensor *node, cln_join is)
{
    is.count = (unsigned)ggml_nelements(node);
    is.a = plugin_describe(node->src[0]);
    is.b = plugin_describe(node->src[1]);
    is.out = plugin_describe(node);
    plugin_add_launch(builder,
                      &(plugin_launch){plugin_choose(builder, (cln_job){CLN_JOIN, .m = is.count}),
                                       PLUGIN_TENSORS(node->src[0], node->src[1], node),
                                       PLUGIN_ARGUMENTS(is)});
}

void plugin_emit_concat(plugin_builder *builder, const struct ggml_tensor *node)
{
    int side = ggml_get_op_params_i32(node, 0);
    cln_join is = {0};
    is.b_corner[side] = (unsigned)node->src[0]->ne[side];
    add_join(builder, node, is);
}

/* Its parameters are the padding before and after each side, and whether it wraps around. */
bool plugin_supports_pad(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return plugin_is_plain(node->type) && !ggml_get_op_params_i32(node, 2 * GGML_MAX_DIMS);
}

void plugin_emit_pad(plugin_builder *builder, const struct ggml_tensor *node)
{
    cln_join is = {0};
    for (uint32_t side = 0; side < GGML_MAX_DIMS; side++)
        is.a_corner[side] = (unsigned)ggml_get_op_params_i32(node, 2 * side);
    add_join(builder, node, is);
}

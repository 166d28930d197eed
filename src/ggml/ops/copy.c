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

bool plugin_converts_integers(const struct ggml_tensor *copy)
{
    enum ggml_type from = copy->src[0]->type, to = copy->type;
    return ggml_are_same_shape(copy->src[0], copy) &&
           ((from == GGML_TYPE_I32 && plugin_is_plain(to)) ||
            (to == GGML_TYPE_I32 && plugin_is_plain(from)));
}

bool plugin_supports_picking(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return can_copy(node->src[0], node);
}

bool plugin_supports_copy(const plugin_device *device, const struct ggml_tensor *node)
{
    return can_copy(node->src[0], node) || plugin_converts_integers(node) ||
           (ggml_are_same_shape(node->src[0], node) && plugin_supports_join(device, node));
}

void plugin_emit_copy(plugin_builder *builder, const struct ggml_tensor *node)
{
    if (can_copy(node->src[0], node))
        add_copy(builder, node->src[0], node, NULL, false);
    else
        plugin_emit_join(builder, node);
}

void plugin_emit_get_rows(plugin_builder *builder, const struct ggml_tensor *node)
{
    add_copy(builder, node->src[0], node, node->src[1], false);
}

void plugin_emit_set_rows(plugin_builder *builder, const struct ggml_tensor *node)
{
    add_copy(builder, node->src[0], node, node->src[1], true);
}

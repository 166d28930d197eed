/* Flash attention: which strategy, and how its tokens are cut where they must be. */
#include "kernels/attention.h"
#include "ggml/ops/ops.h"
#include "ggml/ops/table.h"

/* Kernels load 16 bytes of a plain row at once. */
static bool can_read(const struct ggml_tensor *tensor)
{
    size_t address_bits = tensor->view_offs | tensor->nb[1] | tensor->nb[2] | tensor->nb[3];
    return plugin_has_packed_rows(tensor) && tensor->ne[0] % 8 == 0 &&
           tensor->ne[0] <= CLN_WIDEST_HEAD &&
           (plugin_is_plain(tensor->type) ? address_bits % CLN_WIDEST_LOAD == 0
                                          : plugin_can_encode(tensor->type));
}

/* A mask grows with the context times the batch, and the tokens can be cut where it is. */
static bool can_reach(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *mask = node->src[3];
    struct ggml_tensor unmasked = *node;
    if (mask && node->ne[3] == 1 && ggml_is_matrix(mask) && plugin_rows_lie_whole(device, mask))
        unmasked.src[3] = NULL;
    return plugin_all_lie_whole(device, &unmasked);
}

bool plugin_supports_attention(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *q = node->src[0], *k = node->src[1], *v = node->src[2],
                             *mask = node->src[3];
    return q->type == GGML_TYPE_F32 && can_read(q) && can_read(k) && can_read(v) &&
           k->ne[2] == v->ne[2] && can_reach(device, node) &&
           (!mask || (mask->type == GGML_TYPE_F16 && plugin_has_packed_rows(mask)));
}

static cln_attention describe(const struct ggml_tensor *node)
{
    float scale = ggml_get_op_params_f32(node, 0), softcap = ggml_get_op_params_f32(node, 2);
    return (cln_attention){
        .q = plugin_describe(node->src[0]),
        .k = plugin_describe(node->src[1]),
        .v = plugin_describe(node->src[2]),
        .mask = plugin_describe(node->src[3]),
        .sinks = plugin_describe(node->src[4]),
        .out = plugin_describe(node),
        .slopes = plugin_slopes_of(ggml_get_op_params_f32(node, 1), node->src[0]->ne[2]),
        .scale = softcap != 0 ? scale / softcap : scale,
        .softcap = softcap,
        .ratio = (unsigned)(node->src[0]->ne[2] / node->src[1]->ne[2]),
    };
}

static cln_job job_of(const cln_attention *is)
{
    return (cln_job){
        CLN_ATTENTION, cln_format_of(is->k.type),
        is->q.size[1], is->v.size[0],
        is->k.size[0], .of = {cln_format_of(is->v.type), is->ratio, .capped = is->softcap != 0}};
}

/* The merge is built before it is first needed, so that a growing context never waits for it. */
static void add_merge(plugin_builder *builder, const struct ggml_tensor *node,
                      const struct ggml_tensor *parts, cln_attention is)
{
    size_t before = builder->plans.count;
    const cln_job job = {CLN_MERGING, .m = is.splits > 1 ? (uint64_t)ggml_nelements(node) : 1};
    is.out = plugin_describe(node);
    plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job),
                                                PLUGIN_TENSORS(parts, node->src[4], node),
                                                PLUGIN_ARGUMENTS(is)});
    if (is.splits == 1)
        plugin_plans_cut(&builder->plans, before);
}

static struct ggml_tensor parts_of(const plugin_device *device, const struct ggml_tensor *node)
{
    return plugin_scratch_rows(device, GGML_TYPE_F32, node->ne[0] + CLN_PART_EXTRAS,
                               ggml_nrows(node));
}

/* Each token has its own rows of q, of the mask and of the result. */
static void emit_tokens(plugin_builder *builder, const struct ggml_tensor *node, int64_t first,
                        int64_t count)
{
    struct ggml_tensor some = plugin_view_of(node, (size_t)first * node->nb[2]),
                       q = plugin_view_of(node->src[0], (size_t)first * node->src[0]->nb[1]), mask;
    some.ne[2] = q.ne[1] = count;
    some.src[0] = &q;
    if (node->src[3]) {
        mask = plugin_view_of(node->src[3], (size_t)first * node->src[3]->nb[1]);
        mask.ne[1] = count;
        some.src[3] = &mask;
    }
    plugin_emit_attention(builder, &some);
}

void plugin_emit_attention(plugin_builder *builder, const struct ggml_tensor *node)
{
    cln_attention is = describe(node);
    plugin_kernel kernel = plugin_choose(builder, job_of(&is));
    cln_splitting splitting =
        cln_split_cells(&kernel.chosen, &kernel.job, &builder->profile, builder->spare_bytes, &is);
    int64_t tokens = node->ne[2];
    bool mask_is_cut =
        node->src[3] && plugin_chunk_at(node->src[3], 0).length < ggml_nbytes(node->src[3]);
    if ((splitting.lacks_room || mask_is_cut) && tokens > 1 && node->ne[3] == 1) {
        emit_tokens(builder, node, 0, tokens / 2);
        emit_tokens(builder, node, tokens / 2, tokens - tokens / 2);
        return;
    }

    struct ggml_tensor parts = parts_of(builder->device, node);
    const struct ggml_tensor *out = is.splits > 1 ? &parts : node,
                             *const *from = (const struct ggml_tensor *const *)node->src;
    is.out = plugin_describe(out);
    plugin_add_launch(
        builder,
        &(plugin_launch){kernel, PLUGIN_TENSORS(from[0], from[1], from[2], from[3], from[4], out),
                         PLUGIN_ARGUMENTS(is), .groups = splitting.groups,
                         .group_work = splitting.group_work});
    add_merge(builder, node, &parts, is);
}

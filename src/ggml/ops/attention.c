/* Flash attention: which strategy, and into how many splits the cells are cut. */
#include "ggml/ops/ops.h"

enum {
    MOST_WIDTH = 576,
    LEAST_TILED_TOKENS = 16,
    GROUPS_PER_UNIT = 2,     /* that splitting aims for; crews fill a unit with one */
    MOST_UNSPLIT_CELLS = 256 /* fewer are done before a merge could be launched */
};

/* Kernels load 16 bytes of a plain row at once. */
static bool can_read(const struct ggml_tensor *tensor)
{
    size_t address_bits = tensor->view_offs | tensor->nb[1] | tensor->nb[2] | tensor->nb[3];
    return plugin_has_packed_rows(tensor) && tensor->ne[0] % 8 == 0 &&
           tensor->ne[0] <= MOST_WIDTH &&
           (plugin_is_plain(tensor->type) ? address_bits % CLN_WIDEST_LOAD == 0
                                          : plugin_can_encode(tensor->type));
}

bool plugin_supports_attention(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    const struct ggml_tensor *q = node->src[0], *k = node->src[1], *v = node->src[2],
                             *mask = node->src[3];
    return q->type == GGML_TYPE_F32 && can_read(q) && can_read(k) && can_read(v) &&
           k->ne[2] == v->ne[2] &&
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

static plugin_attention_tile choose_strategy(plugin_source *source, const plugin_limits *limits,
                                             cln_attention *is)
{
    const plugin_attention_kind kind = {is->k.type,    is->v.type, is->k.size[0],
                                        is->v.size[0], is->ratio,  is->softcap != 0};
    size_t tokens = is->q.size[1];
    bool few = tokens < LEAST_TILED_TOKENS;
    plugin_attention_tile tile = plugin_write_attend_crews(source, limits, &kind, few);
    if (!tile.queries && !few)
        tile = plugin_write_attend_tiled(source, limits, &kind);
    if (tile.queries) {
        is->bands = (unsigned)plugin_div_up(tokens * is->ratio, tile.queries);
    } else {
        tile = plugin_write_attend_split(source, limits, &kind);
        is->bands = (unsigned)(tokens * plugin_div_up(is->ratio, tile.queries));
    }
    return tile;
}

/* The merge is built before it is first needed, so that a growing context never waits for it. */
static void add_merge(plugin_builder *builder, const struct ggml_tensor *node,
                      const struct ggml_tensor *parts, cln_attention is)
{
    size_t before = builder->plans.count;
    plugin_source source;
    plugin_write_attend_merge(&source, &builder->limits);
    is.out = plugin_describe(node);
    plugin_add_launch(
        builder,
        &(plugin_launch){&source, PLUGIN_TENSORS(parts, node->src[4], node), PLUGIN_ARGUMENTS(is),
                         .groups = is.splits > 1
                                       ? plugin_div_up((size_t)ggml_nelements(node), source.lanes)
                                       : 1});
    if (is.splits == 1)
        plugin_plans_cut(&builder->plans, before);
}

void plugin_emit_attention(plugin_builder *builder, const struct ggml_tensor *node)
{
    cln_attention is = describe(node);
    plugin_source source;
    plugin_attention_tile tile = choose_strategy(&source, &builder->limits, &is);

    struct ggml_tensor parts = plugin_scratch_rows(builder->device, GGML_TYPE_F32,
                                                   node->ne[0] + CLN_PART_EXTRAS, ggml_nrows(node));
    size_t cells = MAX(is.k.size[1], 1), bands = (size_t)is.bands * is.k.size[2] * is.q.size[3];
    size_t wanted = cells > MOST_UNSPLIT_CELLS
                        ? (size_t)(builder->limits.tiles ? 1 : GROUPS_PER_UNIT) *
                              builder->limits.compute_units / bands
                        : 1;
    size_t splits = MAX(MIN(wanted, builder->device->scratch_bytes / ggml_nbytes(&parts)), 1);
    is.split_cells = (unsigned)plugin_div_up(plugin_div_up(cells, splits), tile.cells) * tile.cells;
    is.splits = (unsigned)plugin_div_up(cells, is.split_cells);

    const struct ggml_tensor *out = is.splits > 1 ? &parts : node,
                             *const *from = (const struct ggml_tensor *const *)node->src;
    is.out = plugin_describe(out);
    plugin_add_launch(
        builder,
        &(plugin_launch){&source, PLUGIN_TENSORS(from[0], from[1], from[2], from[3], from[4], out),
                         PLUGIN_ARGUMENTS(is), .groups = bands * is.splits,
                         .group_work = (uint64_t)tile.queries * is.split_cells *
                                       (is.k.size[0] + is.v.size[0])});
    add_merge(builder, node, &parts, is);
}

/* MUL_MAT_ID. The ids never leave the device: a few tokens' are a plan's `experts` as they stand,
 * and a batch's are first grouped into tiles of rows that share an expert. */
#include "ggml/ops/operand.h"

enum { MOST_UNGROUPED_TOKENS = 4 };

/* Few sizes, since each has a program of its own. */
static uint32_t tile_rows_for(size_t picks, size_t experts)
{
    return picks <= 6 * experts ? 4 : picks <= 24 * experts ? 16 : 64;
}

/* Each expert that is picked may leave one tile short. */
static cln_routing routing_of(const struct ggml_tensor *w, const struct ggml_tensor *ids)
{
    size_t picks = (size_t)ggml_nelements(ids), experts = (size_t)w->ne[2];
    uint32_t tile_rows = tile_rows_for(picks, experts);
    return (cln_routing){
        .experts = (unsigned)experts,
        .tiles = (unsigned)((picks + MIN(experts, picks) * (tile_rows - 1)) / tile_rows),
        .tile_rows = tile_rows};
}

static size_t table_words(const cln_routing *is)
{
    return is->experts + (size_t)is->tiles * (1 + 2 * is->tile_rows);
}

bool plugin_supports_experts(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *x = node->src[1], *ids = node->src[2];
    cln_routing routing = routing_of(node->src[0], ids);
    return plugin_supports_mul_mat(device, node) &&
           (x->ne[1] == 1 || x->ne[2] == 1 || x->nb[2] == (size_t)x->ne[1] * x->nb[1]) &&
           plugin_has_packed_rows(ids) &&
           table_words(&routing) * sizeof(cl_uint) <= device->scratch_bytes;
}

/* With the operands from a token on. */
static clinear_plan_desc describe(const plugin_product *product, size_t token,
                                  plugin_chunks *chunks)
{
    return (clinear_plan_desc){
        .size = sizeof(clinear_plan_desc),
        .n = (uint64_t)product->w->ne[1],
        .k = (uint64_t)product->w->ne[0],
        .x = plugin_operand_of(product->x, token * product->x->nb[2], &chunks[0]),
        .y = plugin_operand_of(product->y, token * product->y->nb[2], &chunks[1]),
        .w = plugin_operand_of(product->w, 0, &chunks[2]),
        .gate = plugin_operand_of(product->gate, 0, &chunks[3]),
        .activation = product->activation,
        .expert_count = (uint32_t)product->w->ne[2],
    };
}

static void add_token(plugin_builder *builder, const plugin_product *product, size_t token)
{
    plugin_chunks chunks[4];
    clinear_plan_desc desc = describe(product, token, chunks);
    clinear_chunk ids = plugin_chunk_at(product->ids, token * product->ids->nb[1]);
    desc.m = 1;
    desc.batch = (uint64_t)product->ids->ne[0];
    desc.experts = ids.buffer, desc.experts_offset = ids.offset;
    desc.x.batch_stride = product->x->nb[1], desc.y.batch_stride = product->y->nb[1];
    desc.x.flags = product->x->ne[1] == 1 ? CLINEAR_SHARED : 0;
    plugin_add_product(builder, &desc);
}

static void add_grouped(plugin_builder *builder, const plugin_product *product)
{
    const struct ggml_tensor *x = product->x, *ids = product->ids;
    cln_routing is = routing_of(product->w, ids);
    is.ids = plugin_describe(ids);
    is.x_rows_per_token = (unsigned)x->ne[1];
    struct ggml_tensor table =
        plugin_scratch_rows(builder->device, GGML_TYPE_I32, (int64_t)table_words(&is), 1);
    plugin_kernel kernel = plugin_choose(builder, (cln_job){CLN_ROUTING, .m = is.experts});
    for (is.counted = 0; is.counted < 2; is.counted++)
        plugin_add_launch(
            builder, &(plugin_launch){kernel, PLUGIN_TENSORS(ids, &table), PLUGIN_ARGUMENTS(is),
                                      .group_work = 2 * (uint64_t)ggml_nelements(ids)});

    plugin_chunks chunks[4];
    clinear_plan_desc desc = describe(product, 0, chunks);
    desc.m = is.tile_rows;
    desc.batch = is.tiles;
    desc.experts = desc.rows = plugin_chunk_at(&table, 0).buffer;
    desc.experts_offset = is.experts * sizeof(cl_uint);
    desc.rows_offset = desc.experts_offset + is.tiles * sizeof(cl_uint);
    desc.x_rows = (uint64_t)ggml_nrows(x), desc.y_rows = (uint64_t)ggml_nrows(product->y);
    desc.x.row_stride = x->nb[x->ne[1] == 1 ? 2 : 1];
    plugin_add_product(builder, &desc);
}

/* Since ggml 1.0.0 an id of -1 asks for zeros, where a plan writes nothing. No sort gives one. */
static bool may_skip(const struct ggml_tensor *ids)
{
    return plugin_op_of(plugin_owner_of(ids)) != PLUGIN_ARGSORT;
}

void plugin_emit_routed_product(plugin_builder *builder, const plugin_product *product)
{
    int64_t tokens = product->ids->ne[1], x_rows = product->x->ne[1];
    if (tokens > MOST_UNGROUPED_TOKENS || (x_rows != 1 && x_rows != product->ids->ne[0]))
        add_grouped(builder, product);
    else
        for (size_t token = 0; token < (size_t)tokens; token++)
            add_token(builder, product, token);
    if (may_skip(product->ids))
        plugin_emit_blanking(builder, product->y, product->ids);
}

void plugin_emit_experts(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_emit_routed_product(
        builder,
        &(plugin_product){.w = node->src[0], .x = node->src[1], .y = node, .ids = node->src[2]});
}

/* MUL_MAT_ID, and the choice of experts. The ids never leave the device: one token's are a plan's
 * `experts` as they stand, and a batch's are first grouped into tiles of rows that share an expert.
 */
#include "ggml/ops/operand.h"

static cln_grouping grouping_of(const struct ggml_tensor *w, const struct ggml_tensor *ids)
{
    return cln_grouping_for((uint64_t)ggml_nelements(ids), (uint64_t)w->ne[2]);
}

/* Of one of the table's two lists of rows. */
static size_t row_words(const cln_grouping *is)
{
    return (size_t)2 * is->tiles * is->tile_rows;
}

static size_t table_words(const cln_grouping *is)
{
    return is->tiles + 2 * row_words(is);
}

bool plugin_supports_experts(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *x = node->src[1], *ids = node->src[2];
    cln_grouping grouping = grouping_of(node->src[0], ids);
    return plugin_supports_mul_mat(device, node) &&
           (x->ne[1] == 1 || (x->ne[1] == ids->ne[0] && plugin_has_even_rows(x))) &&
           plugin_has_packed_rows(ids) &&
           table_words(&grouping) * sizeof(cl_uint) <= device->scratch_bytes;
}

/* Since ggml 1.0.0 an id of -1 asks for zeros, where a plan writes nothing. No sort gives one. */
bool plugin_may_skip(plugin_tensor ids)
{
    return plugin_op_of(plugin_owner_of(ids)) != PLUGIN_ARGSORT;
}

/* A layer's products share their table, unless something has written the ids since. */
static plugin_tensor table_for(plugin_program *program, plugin_tensor w, plugin_tensor ids)
{
    const plugin_step *last = program->last_grouping;
    bool serves = last && last->reads.all[0] == ids && last->is.grouping.experts == w->ne[2];
    for (size_t i = program->count; serves && &program->places[--i].step != last;)
        serves = program->places[i].step.kind != PLUGIN_DETOUR &&
                 !plugin_meet(program->places[i].step.writes[0], ids);
    if (serves)
        return last->writes[0];
    plugin_step step = {PLUGIN_GROUPING, "MUL_MAT_ID", .reads.all = {ids},
                        .is.grouping = grouping_of(w, ids)};
    step.writes[0] =
        &plugin_new_value(program, GGML_TYPE_I32, (int64_t)table_words(&step.is.grouping), 1)
             ->tensor;
    program->last_grouping = plugin_append(program, &step);
    return step.writes[0];
}

void plugin_lower_experts(plugin_program *program, plugin_step step)
{
    plugin_tensor w = step.node->src[0], ids = step.node->src[2];
    step.kind = PLUGIN_PRODUCT;
    step.reads.product = (plugin_product_reads){
        {w}, step.node->src[1], ids, .table = ids->ne[1] > 1 ? table_for(program, w, ids) : NULL};
    plugin_append(program, &step);
    if (plugin_may_skip(ids))
        plugin_lower_blanking(program, step.origin, step.node, ids);
}

void plugin_emit_grouping(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor ids = step->reads.all[0], table = step->writes[0];
    cln_grouping is = step->is.grouping;
    is.ids = plugin_describe(ids), is.table = plugin_describe(table).offset;
    plugin_kernel kernel = plugin_choose(builder, (cln_job){CLN_GROUPING, .m = is.experts});
    uint64_t passes = cln_div_up(is.experts, cln_lanes(&kernel.chosen)) + 1;
    plugin_add_launch(builder,
                      &(plugin_launch){kernel, PLUGIN_TENSORS(ids, table), PLUGIN_ARGUMENTS(is),
                                       .group_work = passes * (uint64_t)ggml_nelements(ids)});
}

void plugin_emit_routed_product(plugin_builder *builder, const plugin_step *step)
{
    const plugin_product_reads *reads = &step->reads.product;
    plugin_tensor x = reads->x, y = step->writes[0];
    plugin_description of;
    clinear_plan_desc *desc = &of.desc;
    plugin_describe_product(step, reads->w[0], y, (const size_t[3]){0}, &of);
    clinear_chunk experts = plugin_chunk_at(reads->table ? reads->table : reads->ids, 0);
    desc->experts = experts.buffer, desc->experts_offset = experts.offset;
    bool is_shared = x->ne[1] == 1; /* by a token's picks */
    if (reads->table) {
        cln_grouping is = grouping_of(reads->w[0], reads->ids);
        desc->m = is.tile_rows, desc->batch = is.tiles;
        desc->rows = experts.buffer;
        desc->rows_offset =
            experts.offset + (is.tiles + is_shared * row_words(&is)) * sizeof(cl_uint);
        desc->x_rows = (uint64_t)ggml_nrows(x), desc->y_rows = (uint64_t)ggml_nrows(y);
        desc->x.row_stride = x->nb[is_shared ? 2 : 1];
    } else {
        desc->m = 1, desc->batch = (uint64_t)reads->ids->ne[0];
        desc->x.batch_stride = x->nb[1], desc->y.batch_stride = y->nb[1];
        desc->x.flags = is_shared ? CLINEAR_SHARED : 0;
    }
    plugin_add_product(builder, desc, &of.fused);
}

void plugin_emit_choice(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor logits = step->reads.choice.logits, bias = step->reads.choice.bias;
    cln_choice_of_experts is = step->is.choice;
    is.logits = plugin_describe(logits), is.bias = plugin_describe(bias);
    is.ids = plugin_describe(step->writes[0]), is.weights = plugin_describe(step->writes[1]).offset;
    is.table = plugin_describe(step->writes[2]).offset;
    const cln_job job = {CLN_CHOOSING, .m = is.logits.size[1], .k = is.logits.size[0]};
    plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job),
                                                PLUGIN_TENSORS(logits, bias, step->writes[0],
                                                               step->writes[1], step->writes[2]),
                                                PLUGIN_ARGUMENTS(is), .group_work = job.k * job.k});
}

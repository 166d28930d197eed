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

static size_t token_score_bytes(const struct ggml_tensor *node)
{
    return (size_t)(node->src[1]->ne[1] * node->ne[1]) * sizeof(float);
}

bool plugin_supports_attention(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *q = node->src[0], *k = node->src[1], *v = node->src[2],
                             *mask = node->src[3];
    return q->type == GGML_TYPE_F32 && can_read(q) && can_read(k) && can_read(v) &&
           k->ne[2] == v->ne[2] && can_reach(device, node) &&
           (!plugin_is_exact(device) ||
            token_score_bytes(node) <= plugin_room_for_a_step(device)) &&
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

/* ---- Under invariant numerics ---------------------------------------------------------------- */

/* There it also writes its scores, for as many tokens as fit. */
void plugin_lower_attention(plugin_program *program, plugin_step step)
{
    plugin_tensor node = step.node;
    if (plugin_is_exact(program->device)) {
        int64_t tokens = MIN(
            (int64_t)(plugin_room_for_a_step(program->device) / MAX(token_score_bytes(node), 1)),
            node->ne[2]);
        step.kind = PLUGIN_INVARIANT_ATTENTION;
        step.writes[1] =
            &plugin_new_value(program, GGML_TYPE_F32, node->src[1]->ne[1] * node->ne[1], tokens)
                 ->tensor;
    }
    plugin_append(program, &step);
}

/* One sequence of a tensor, whose own may each serve several. */
static struct ggml_tensor sequence_of(plugin_tensor tensor, int64_t index)
{
    struct ggml_tensor own = plugin_view_of(tensor, (size_t)index * tensor->nb[3]);
    own.ne[3] = 1;
    return own;
}

static struct ggml_tensor tokens_of(struct ggml_tensor tensor, size_t side, int64_t first,
                                    int64_t count)
{
    struct ggml_tensor some = plugin_view_of(&tensor, (size_t)first * tensor.nb[side]);
    some.ne[side] = count;
    return some;
}

/* A product gives the scores, softmax turns them into weights, and `blend` does the rest. */
static void attend_in_steps(plugin_builder *builder, const plugin_step *step, int64_t sequence,
                            int64_t first, int64_t count)
{
    plugin_tensor node = step->node, *from = (plugin_tensor *)node->src;
    const int64_t cached = sequence * from[1]->ne[3] / node->ne[3];
    const struct ggml_tensor q = tokens_of(sequence_of(from[0], sequence), 1, first, count),
                             k = sequence_of(from[1], cached),
                             v = sequence_of(from[2], sequence * from[2]->ne[3] / node->ne[3]),
                             out = tokens_of(sequence_of(node, sequence), 2, first, count),
                             scores = plugin_packed_in(step->writes[1], 0,
                                                       (int64_t[]){k.ne[1], count, q.ne[2], 1});
    struct ggml_tensor mask;
    if (from[3])
        mask = tokens_of(sequence_of(from[3], sequence % from[3]->ne[3]), 1, first, count);
    plugin_emit_product(builder, &(plugin_step){PLUGIN_PRODUCT, .reads.product = {{&k}, .x = &q},
                                                .writes = {&scores}});

    const cln_attention of = describe(node);
    plugin_add_softmax(builder,
                       (plugin_tensor[]){&scores, from[3] ? &mask : NULL, from[4], &scores},
                       (cln_softmax){.slopes = of.slopes, of.scale, of.softcap});

    cln_blending is = {
        .ratio = of.ratio, plugin_describe(&scores), plugin_describe(&v), plugin_describe(&out)};
    plugin_kernel kernel = plugin_choose(
        builder, (cln_job){CLN_BLENDING, cln_format_of(v.type), .m = (uint64_t)count});
    plugin_add_launch(
        builder, &(plugin_launch){kernel, PLUGIN_TENSORS(&scores, &v, &out), PLUGIN_ARGUMENTS(is),
                                  .groups = cln_blend_groups(&kernel.chosen, &is),
                                  .group_work = (uint64_t)v.ne[1] * kernel.chosen.is.n_lanes *
                                                kernel.chosen.is.m_each * 8});
}

/* A mask that lies in several allocations is cut where they end. */
void plugin_emit_invariant_attention(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor node = step->node, mask = node->src[3];
    for (int64_t sequence = 0; sequence < node->ne[3]; sequence++) {
        for (int64_t first = 0, count; first < node->ne[2]; first += count) {
            count = MIN(step->writes[1]->ne[1], node->ne[2] - first);
            if (mask && !plugin_lies_whole(builder->device, mask))
                count =
                    MIN(count, (int64_t)(plugin_chunk_at(mask, (size_t)first * mask->nb[1]).length /
                                         mask->nb[1]));
            attend_in_steps(builder, step, sequence, first, count);
        }
    }
}

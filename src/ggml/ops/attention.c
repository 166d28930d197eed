/* Flash attention: which strategy, and how its tokens are cut where they must be. */
#include "kernels/attention.h"
#include "ggml/ops/ops.h"
#include "ggml/ops/table.h"
#include "kernels/choice.h"
#include "op/context.h"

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

static uint32_t raw_tokens_for(const plugin_device *device, const cln_profile *profile,
                               const struct ggml_tensor *node)
{
    const cln_attention is = describe(node);
    const cln_job job = plugin_job_on(device, job_of(&is));
    return cln_raw_tokens_for(&job, (uint64_t)(node->ne[2] * node->ne[3]), profile);
}

bool plugin_would_take_raw(const plugin_device *device, const struct ggml_tensor *node)
{
    return raw_tokens_for(device, &device->context->profile, node) > 0;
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

/* The kernel's buffers that the node does not tell. Only raw heads have more than the first. */
typedef struct {
    plugin_tensor q, positions, factors, constants, cells;
} sources;

/* `is` opens the kernel's arguments. Its result goes to the node, or its parts to the scratch. */
static void attend_and_merge(plugin_builder *builder, const struct ggml_tensor *node,
                             plugin_kernel kernel, cln_splitting splitting, sources from,
                             cln_attention *is)
{
    const struct ggml_tensor parts = plugin_scratch_rows(
        builder->device, GGML_TYPE_F32, node->ne[0] + CLN_PART_EXTRAS, ggml_nrows(node));
    plugin_tensor out = is->splits > 1 ? &parts : node;
    is->out = plugin_describe(out);
    plugin_add_launch(
        builder, &(plugin_launch){kernel,
                                  PLUGIN_TENSORS(from.q, node->src[1], node->src[2], node->src[3],
                                                 node->src[4], out, from.positions, from.factors,
                                                 from.constants, from.cells),
                                  PLUGIN_ARGUMENTS(*is), .groups = splitting.groups,
                                  .group_work = splitting.group_work});
    add_merge(builder, node, &parts, *is);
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

    attend_and_merge(builder, node, kernel, splitting, (sources){.q = node->src[0]}, &is);
}

/* ---- With raw heads -------------------------------------------------------------------------- */

/* It stores its keys and values into the caches that it reads. */
bool plugin_raw_attention_in_place(const plugin_step *step, size_t write, size_t read)
{
    const plugin_tensor *own = &step->reads.all[read];
    return (write == 1 && own == &step->reads.heads.k) ||
           (write == 2 && own == &step->reads.heads.v);
}

void plugin_emit_raw_attention(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor node = step->is.heads.attention, constants = NULL;
    const plugin_chain_reads *chains = step->reads.heads.chains;
    for (size_t i = 0; i < CLN_CHAINS && !constants; i++)
        constants = chains[i].bias ? chains[i].bias : chains[i].weight;
    cln_raw_attention is = {describe(node), plugin_describe_heads(step)};
    cln_job job = job_of(&is.attention);
    if (!(job.of.raw_tokens = raw_tokens_for(builder->device, &builder->profile, node))) {
        cln_describe(&builder->error, CLINEAR_UNSUPPORTED, "its work-groups have too few lanes");
        return;
    }
    plugin_kernel kernel = plugin_choose(builder, job);
    cln_splitting splitting = cln_split_cells(&kernel.chosen, &kernel.job, &builder->profile,
                                              builder->spare_bytes, &is.attention);
    attend_and_merge(builder, node, kernel, splitting,
                     (sources){chains[0].from, step->reads.heads.positions,
                               step->reads.heads.factors, constants, chains[1].cells},
                     &is.attention);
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

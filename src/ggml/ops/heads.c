/* Rotation by position, and the other stages of attention's heads. */
#include "ggml/ops/ops.h"

#include "op/context.h"

#include <math.h>

/* Where ROPE keeps its parameters. */
enum {
    WIDTH = 1,
    MODE,
    UNTRUNCATED, /* this and OFFSET are 0 in the releases that lack them */
    TRAINED_CONTEXT,
    BASE,
    FREQUENCY_SCALE,
    EXTRAPOLATION,
    MAGNITUDE,
    BETA_FAST,
    BETA_SLOW,
    SECTIONS,
    OFFSET = SECTIONS + 4
};

/* -1 for one that we lack. */
static int pairing_of(const struct ggml_tensor *rope)
{
    switch (ggml_get_op_params_i32(rope, MODE)) {
    case GGML_ROPE_TYPE_NORMAL:
        return CLN_NEIGHBOURS;
    case GGML_ROPE_TYPE_NEOX:
        return CLN_HALVES;
    case GGML_ROPE_TYPE_MROPE:
        return CLN_SECTIONS;
    case GGML_ROPE_TYPE_IMROPE:
        return CLN_INTERLEAVED_SECTIONS;
    case GGML_ROPE_TYPE_VISION: /* ggml begins no frequencies anew after an empty section */
        return plugin_parameter(rope, SECTIONS) && plugin_parameter(rope, SECTIONS + 1) &&
                       (plugin_parameter(rope, SECTIONS + 2) ||
                        !plugin_parameter(rope, SECTIONS + 3))
                   ? CLN_SEPARATE_SECTIONS
                   : -1;
    default:
        return -1;
    }
}

bool plugin_supports_rope(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return plugin_is_plain(node->type) && pairing_of(node) >= 0 && node->ne[0] % 2 == 0 &&
           plugin_has_packed_rows(node->src[1]) && plugin_has_float_rows(node->src[2]);
}

/* The pair that makes so many turns over the context that the model was trained on. In f64,
 * the last bits of the host's logarithm do not reach the result. */
static float pair_turning(const struct ggml_tensor *node, float turns)
{
    double context = ggml_get_op_params_i32(node, TRAINED_CONTEXT);
    return (float)(ggml_get_op_params_i32(node, WIDTH) * log(context / (2 * M_PI * turns)) /
                   (2 * log((double)ggml_get_op_params_f32(node, BASE))));
}

static cln_rope describe_rope(const struct ggml_tensor *node)
{
    int width = ggml_get_op_params_i32(node, WIDTH);
    float base = ggml_get_op_params_f32(node, BASE);
    cln_rope rope = {
        .pairing = (unsigned)pairing_of(node),
        .width = (unsigned)width,
        .first_pair = (unsigned)ggml_get_op_params_i32(node, OFFSET) / 2,
        .has_factors = node->src[2] != NULL,
        .positions = plugin_describe(node->src[1]).offset,
        .factors = plugin_describe(node->src[2]).offset,
        .log2_ratio = (float)(-2 * log2((double)base) / width),
        .frequency_scale = ggml_get_op_params_f32(node, FREQUENCY_SCALE),
        .magnitude = ggml_get_op_params_f32(node, MAGNITUDE),
        .extrapolation = ggml_get_op_params_f32(node, EXTRAPOLATION),
    };
    for (uint32_t i = 0; i < 4; i++)
        rope.sections[i] = (unsigned)ggml_get_op_params_i32(node, SECTIONS + i);
    if (rope.pairing == CLN_SEPARATE_SECTIONS) /* its parameter counts pairs */
        rope.width *= 2;
    if (rope.extrapolation == 0)
        return rope;

    float start = pair_turning(node, ggml_get_op_params_f32(node, BETA_FAST)),
          end = pair_turning(node, ggml_get_op_params_f32(node, BETA_SLOW));
    if (!ggml_get_op_params_i32(node, UNTRUNCATED))
        start = floorf(start), end = ceilf(end);
    rope.ramp_start = fmaxf(start, 0);
    rope.ramp_slope = 1 / fmaxf(fminf(end, (float)width - 1) - rope.ramp_start, 0.001F);
    rope.magnitude *= (float)(1 - 0.1 * log((double)rope.frequency_scale));
    return rope;
}

/* ---- Chains ---------------------------------------------------------------------------------- */

void plugin_lower_rope(plugin_program *program, plugin_step step)
{
    plugin_tensor node = step.node;
    plugin_append(program,
                  &(plugin_step){PLUGIN_HEADS, step.origin, node,
                                 .reads.heads = {node->src[1], node->src[2],
                                                 .chains = {{.from = node->src[0]}}},
                                 .writes = {node},
                                 .is.heads = {node, .chains = {{.stages = PLUGIN_ROTATED}}}});
}

/* Rows of tokens, as [width, heads, tokens]. */
static plugin_tensor as_heads(plugin_program *program, plugin_tensor rows, int64_t width)
{
    struct ggml_tensor *heads = plugin_derive(program, rows, 0);
    heads->ne[2] = rows->ne[1], heads->nb[2] = rows->nb[1];
    heads->ne[0] = width, heads->ne[1] = rows->ne[0] / width,
    heads->nb[1] = ggml_row_size(rows->type, width);
    return heads;
}

/* A store into a cache is a chain's last stage. Any width will do until another stage has one. */
void plugin_lower_set_rows(plugin_program *program, plugin_step step)
{
    enum { LEAST_WIDTH = 32, USUAL_WIDTH = 128 };
    plugin_tensor node = step.node, rows = node->src[0];
    int64_t width = MIN(node->ne[0] & -node->ne[0], USUAL_WIDTH);
    if (width >= LEAST_WIDTH && ggml_is_matrix(node) && plugin_has_packed_rows(node) &&
        plugin_has_float_rows(rows)) {
        const plugin_step chain = {
            PLUGIN_HEADS,
            step.origin,
            node,
            .reads.heads.chains = {{as_heads(program, rows, width), .cells = node->src[1]}},
            .writes = {as_heads(program, node, width)},
            .is.heads.chains = {{.stages = PLUGIN_STORED}}};
        if (plugin_heads_fit(program->device, &chain))
            step = chain;
    }
    plugin_append(program, &step);
}

/* If one chain is, all are. */
static bool is_staged(const plugin_step *step)
{
    bool staged = false;
    for (size_t i = 0; i < CLN_CHAINS && step->writes[i]; i++)
        staged |= step->reads.heads.chains[i].mixer || ggml_is_quantized(step->writes[i]->type);
    return staged;
}

bool plugin_heads_fit(const plugin_device *device, const plugin_step *heads)
{
    uint64_t most = is_staged(heads) ? cln_most_staged(&device->context->profile) : UINT64_MAX;
    bool fit = true;
    for (size_t i = 0; i < CLN_CHAINS && heads->writes[i]; i++) {
        const plugin_chain_reads *chain = &heads->reads.heads.chains[i];
        int64_t width = chain->from->ne[0];
        fit &= (uint64_t)width <= most && width % 2 == 0 &&
               width % ggml_blck_size(heads->writes[i]->type) == 0 &&
               (!chain->mixer || width % chain->mixer->ne[0] == 0);
    }
    return fit;
}

bool plugin_heads_in_place(const plugin_step *step, size_t write, size_t read)
{
    const plugin_chain_reads *chain = &step->reads.heads.chains[write];
    return &step->reads.all[read] == &chain->from && !chain->cells &&
           plugin_lie_alike(step->writes[write], chain->from);
}

static cln_chain describe_chain(const plugin_chain_reads *reads, const plugin_chain *is,
                                plugin_tensor to)
{
    return (cln_chain){
        .flags = (reads->bias ? CLN_ADDS_BIAS : 0U) |
                 (is->stages & PLUGIN_NORMED ? CLN_NORMS : 0U) | (reads->weight ? CLN_WEIGHS : 0U) |
                 (is->stages & PLUGIN_ROTATED ? CLN_ROTATES : 0U) |
                 (reads->cells ? CLN_SCATTERS : 0U),
        .groups = (unsigned)ggml_nrows(reads->from),
        .heads_each = 1,
        .from = plugin_describe(reads->from),
        .to = plugin_describe(to),
        .bias = plugin_describe(reads->bias).offset,
        .weight = plugin_describe(reads->weight).offset,
        .cells = plugin_describe(reads->cells).offset,
        .mixer = plugin_describe(reads->mixer).offset,
        .cell_stride = reads->cells ? (unsigned)reads->cells->nb[0] : 0,
        .mixer_width = reads->mixer ? (unsigned)reads->mixer->ne[0] : 0,
        .epsilon = is->epsilon,
        .scale = is->stages & PLUGIN_SCALED ? is->scale : 1,
    };
}

cln_heads plugin_describe_heads(const plugin_step *step)
{
    cln_heads is = {0};
    if (step->is.heads.rope)
        is.rope = describe_rope(step->is.heads.rope);
    for (size_t i = 0; i < CLN_CHAINS && step->writes[i]; i++)
        is.chains[i] = describe_chain(&step->reads.heads.chains[i], &step->is.heads.chains[i],
                                      step->writes[i]);
    return is;
}

void plugin_emit_heads(plugin_builder *builder, const plugin_step *step)
{
    enum { FROM, POSITIONS, FACTORS, MIXERS, OF_CHAINS, FOR_EACH = 4 };
    plugin_tensor tensors[OF_CHAINS + FOR_EACH * CLN_CHAINS] = {
        step->reads.heads.chains[0].from, step->reads.heads.positions, step->reads.heads.factors};
    cln_heads is = plugin_describe_heads(step);
    cln_job job = {CLN_HEADS, .of.staged = is_staged(step)};
    for (size_t i = 0; i < CLN_CHAINS && step->writes[i]; i++) {
        const plugin_chain_reads *chain = &step->reads.heads.chains[i];
        plugin_tensor to = step->writes[i], *own = &tensors[OF_CHAINS + FOR_EACH * i];
        own[0] = chain->bias, own[1] = chain->weight, own[2] = chain->cells, own[3] = to;
        if (chain->mixer)
            tensors[MIXERS] = chain->mixer;
        const int64_t *size = chain->from->ne;
        if (!job.of.staged)
            is.chains[i].heads_each = cln_heads_for_each_group(&builder->profile, (uint64_t)size[1],
                                                               (uint64_t)(size[2] * size[3]));
        is.chains[i].groups /= is.chains[i].heads_each;
        job.m += is.chains[i].groups;
        job.k = MAX(job.k, is.chains[i].from.size[0]);
        job.of.norms |= is.chains[i].flags & CLN_NORMS;
        if (ggml_is_quantized(to->type))
            job.format = cln_format_of(job.of.encoded[i] = to->type);
    }
    plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job), tensors,
                                                CLN_COUNT(tensors), PLUGIN_ARGUMENTS(is)});
}

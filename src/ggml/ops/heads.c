/* Rotation by position, and the other stages of attention's heads. */
#include "ggml/ops/ops.h"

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

/* The pair that makes so many turns over the context that the model was trained on. */
static float pair_turning(const struct ggml_tensor *node, float turns)
{
    float context = (float)ggml_get_op_params_i32(node, TRAINED_CONTEXT);
    return (float)ggml_get_op_params_i32(node, WIDTH) / 2 *
           logf(context / (2 * (float)M_PI * turns)) / logf(ggml_get_op_params_f32(node, BASE));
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
    if (rope.extrapolation == 0)
        return rope;

    float start = pair_turning(node, ggml_get_op_params_f32(node, BETA_FAST)),
          end = pair_turning(node, ggml_get_op_params_f32(node, BETA_SLOW));
    if (!ggml_get_op_params_i32(node, UNTRUNCATED))
        start = floorf(start), end = ceilf(end);
    rope.ramp_start = fmaxf(start, 0);
    rope.ramp_slope = 1 / fmaxf(fminf(end, (float)width - 1) - rope.ramp_start, 0.001F);
    rope.magnitude *= 1 - 0.1F * logf(rope.frequency_scale);
    return rope;
}

static cln_chain describe_chain(const plugin_chain *chain)
{
    return (cln_chain){
        .flags = (chain->bias ? CLN_ADDS_BIAS : 0U) | (chain->norm ? CLN_NORMS : 0U) |
                 (chain->weight ? CLN_WEIGHS : 0U) | (chain->rope ? CLN_ROTATES : 0U) |
                 (chain->cells ? CLN_SCATTERS : 0U),
        .groups = (unsigned)ggml_nrows(&chain->from),
        .from = plugin_describe(&chain->from),
        .to = plugin_describe(&chain->to),
        .bias = plugin_describe(chain->bias).offset,
        .weight = plugin_describe(chain->weight).offset,
        .cells = plugin_describe(chain->cells).offset,
        .mixer = plugin_describe(chain->mixer).offset,
        .cell_stride = chain->cells ? (unsigned)chain->cells->nb[0] : 0,
        .mixer_width = chain->mixer ? (unsigned)chain->mixer->ne[0] : 0,
        .epsilon = chain->norm ? ggml_get_op_params_f32(chain->norm, 0) : 0,
        .scale = chain->scale,
    };
}

void plugin_emit_chains(plugin_builder *builder, const plugin_chain *chains, size_t count)
{
    enum { FROM, POSITIONS, FACTORS, MIXERS, OF_CHAINS, FOR_EACH = 4 };
    const struct ggml_tensor *tensors[OF_CHAINS + FOR_EACH * CLN_CHAINS] = {&chains->from};
    cln_heads is = {0};
    cln_job job = {.does = CLN_HEADS};
    for (size_t i = 0; i < count; i++) {
        const plugin_chain *chain = &chains[i];
        const struct ggml_tensor **own = &tensors[OF_CHAINS + FOR_EACH * i];
        own[0] = chain->bias, own[1] = chain->weight, own[2] = chain->cells, own[3] = &chain->to;
        if (chain->rope) {
            is.rope = describe_rope(chain->rope);
            tensors[POSITIONS] = chain->rope->src[1], tensors[FACTORS] = chain->rope->src[2];
        }
        if (chain->mixer)
            tensors[MIXERS] = chain->mixer;
        is.chains[i] = describe_chain(chain);
        job.m += is.chains[i].groups;
        job.k = MAX(job.k, is.chains[i].from.size[0]);
        job.of.norms |= chain->norm != NULL;
        job.of.staged |= plugin_is_staged(chain);
        if (ggml_is_quantized(chain->to.type))
            job.format = plugin_format_of(job.of.encoded[i] = chain->to.type);
    }
    plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job), tensors,
                                                CLN_COUNT(tensors), PLUGIN_ARGUMENTS(is)});
}

void plugin_emit_rope(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_emit_chains(
        builder, &(plugin_chain){.from = *node->src[0], .to = *node, .rope = node, .scale = 1}, 1);
}

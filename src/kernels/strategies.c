/* The table of strategies, with what each one's source assumes and uses. */
#include "base/error.h"
#include "base/sizes.h"
#include "kernels/attention.h"
#include "kernels/formula.h"
#include "kernels/rounding.h"

enum { MAX_SUMS_IN_REGISTERS = 128, MAX_SLICES_IN_REGISTERS = 64, MAX_VECTOR_SUMS = 16 };

const char cln_unsound[] = "its parameters do not fit together";
const char cln_too_large[] = "it would need too many registers";
static const char out_of_order[] = "it does not add in index order, as exact numerics must";

static bool has_sound_slice(const cln_parameters *is)
{
    return is->slice >= 4 && cln_is_power_of_two(is->slice);
}

static uint64_t sum_bytes(const cln_job *job)
{
    return job->numerics->f64_sums ? sizeof(double) : sizeof(float);
}

uint64_t cln_partials_bytes(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t squares = job->normed ? sizeof(float) * cln_tile_m(kernel) * cln_lanes(kernel) : 0;
    return kernel->is.k_lanes * (cln_tile_m(kernel) * cln_tile_n(kernel) + 1) * sum_bytes(job) +
           squares;
}

/* Generously: a lane's sums, the values that it has in flight, and what a compiler adds. */
static uint64_t lane_bytes(const cln_kernel *kernel, uint64_t in_flight)
{
    return sizeof(double) * ((uint64_t)kernel->is.m_each * kernel->is.n_each + in_flight);
}

static uint64_t slices_per_lane(const cln_kernel *kernel, const cln_job *job)
{
    return job->k / cln_slice(kernel, job->format) / kernel->is.k_lanes;
}

/* ---- simple, team and chunks ----------------------------------------------------------------- */

static const char *simple_objection(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    const cln_parameters *is = &kernel->is;
    return is->m_lanes == 1 && is->k_lanes == 1 && has_sound_slice(is) ? NULL : cln_unsound;
}

static cln_needs simple_needs(const cln_kernel *kernel, const cln_job *job)
{
    return (cln_needs){.loop_turns = slices_per_lane(kernel, job)};
}

static const char *team_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (!has_sound_slice(is) || is->k_lanes % is->adjacent != 0 ||
        is->k_lanes * is->slice % job->format->info.block_values != 0)
        return cln_unsound;
    if (is->m_each * is->n_each > MAX_SUMS_IN_REGISTERS ||
        is->n_each * is->unroll > MAX_SLICES_IN_REGISTERS)
        return cln_too_large;
    return job->numerics->in_order ? out_of_order : NULL;
}

static cln_needs team_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t in_flight = (uint64_t)(is->m_each + is->n_each) * is->slice * cln_max(is->unroll, 1);
    /* With several rows of x arithmetic is the limit, so a step that is half empty is shorter. */
    uint64_t lanes_in_step = is->m_each == 1 ? is->k_lanes : 1;
    return (cln_needs){.local_bytes = cln_partials_bytes(kernel, job),
                       .private_bytes = lane_bytes(kernel, in_flight),
                       .loop_turns = slices_per_lane(kernel, job),
                       .step = lanes_in_step * cln_slice(kernel, job->format)};
}

static const char *chunks_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (!has_sound_slice(is) || is->m_lanes != 1)
        return cln_unsound;
    if (is->m_each * is->n_each > MAX_SUMS_IN_REGISTERS || is->n_each > MAX_SLICES_IN_REGISTERS)
        return cln_too_large;
    return job->numerics->in_order && !job->numerics->is_invariant ? out_of_order : NULL;
}

static cln_needs chunks_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t outputs = cln_tile_m(kernel) * cln_tile_n(kernel),
             step = (uint64_t)is->k_lanes * CLN_CHUNK;
    uint64_t for_each_step = CLN_CHUNK + cln_div_up(outputs, cln_lanes(kernel)) * (is->k_lanes + 1);
    return (cln_needs){.local_bytes = sum_bytes(job) * (is->k_lanes * (outputs + 1) + outputs),
                       .private_bytes = lane_bytes(kernel, (uint64_t)is->n_each * is->slice),
                       .loop_turns = cln_div_up(job->k, step) * for_each_step,
                       .step = step};
}

/* ---- tile ------------------------------------------------------------------------------------ */

static const char *tile_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint32_t slice = cln_slice(kernel, job->format);
    if (!has_sound_slice(is) || !cln_is_power_of_two(is->depth) || is->depth < slice ||
        is->depth % is->k_lanes != 0 || is->n_lanes % is->adjacent != 0)
        return cln_unsound;
    uint64_t staged =
        (cln_tile_m(kernel) / 4 + cln_tile_n(kernel) / slice) * is->depth / cln_lanes(kernel);
    if ((job->numerics->is_invariant ? 2 : 1) * is->m_each * is->n_each > MAX_SUMS_IN_REGISTERS ||
        staged > MAX_SLICES_IN_REGISTERS)
        return cln_too_large;
    if ((job->x_transposed && cln_tile_m(kernel) % 4 != 0) ||
        (job->w_transposed && cln_tile_n(kernel) % slice != 0))
        return "its tile is too narrow for a transposed operand";
    return job->numerics->in_order && is->k_lanes > 1 ? out_of_order : NULL;
}

static uint64_t staged_floats(uint64_t rows, uint64_t depth, uint64_t part, bool transposed)
{
    uint64_t skew = transposed ? 0 : cln_max(32, 4 * depth / part);
    return cln_round_up(rows * depth + skew, 4);
}

static cln_needs tile_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t step = staged_floats(cln_tile_m(kernel), is->depth, 4, job->x_transposed) +
                    staged_floats(cln_tile_n(kernel), is->depth, cln_slice(kernel, job->format),
                                  job->w_transposed);
    uint64_t partials = is->k_lanes > 1 ? cln_partials_bytes(kernel, job) : 0;
    return (cln_needs){
        .local_bytes =
            cln_max(is->buffers * step * sizeof(float), cln_round_up(partials, sizeof(cl_float4))),
        .private_bytes = lane_bytes(kernel, step / cln_lanes(kernel)),
        .loop_turns = job->k / is->k_lanes + 2 * job->k / is->depth,
    };
}

/* ---- stream and panel ------------------------------------------------------------------------ */

static const char *stream_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (is->depth % (2 * CLN_MAX_BLOCK_VALUES) != 0 || is->n_each % is->unroll != 0)
        return cln_unsound;
    if (is->m_each * is->unroll > MAX_VECTOR_SUMS)
        return cln_too_large;
    if (job->numerics->f64_sums)
        return "it has no f64 sums";
    if (is->rounds && !cln_is_quantized(job->format))
        return "it rounds only for quantized weights";
    return job->numerics->in_order ? out_of_order : NULL;
}

static cln_needs stream_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t passes = is->n_each / is->unroll + is->m_each;
    return (cln_needs){
        .private_bytes = sizeof(float) * is->m_each * (is->depth + is->n_each),
        .loop_turns =
            (slices_per_lane(kernel, job) + 4) * 2 * passes + 2 * cln_tile_m(kernel) * is->n_each,
    };
}

static const char *panel_objection(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    const cln_parameters *is = &kernel->is;
    if (is->depth % 32 != 0 || (is->adjacent != 8 && is->adjacent != 16) ||
        is->n_each % (2 * is->adjacent) != 0)
        return cln_unsound;
    return is->unroll > MAX_VECTOR_SUMS ? cln_too_large : NULL;
}

static cln_needs panel_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t rows = cln_round_up(cln_min(job->m, is->m_each), is->unroll),
             columns = cln_min(job->n, is->n_each);
    return (cln_needs){
        .private_bytes = sizeof(float) * is->depth * (is->n_each + cln_round_up(is->unroll, 4)) +
                         sum_bytes(job) * cln_round_up(is->m_each, is->unroll) * is->n_each,
        .loop_turns = (job->k + 32) * ((rows / is->unroll + 1) * cln_div_up(columns, 16) + rows) +
                      rows * cln_round_up(columns, 32),
    };
}

/* ---- The table ------------------------------------------------------------------------------- */

#define BY_LEVELS                                                                                  \
    .wide_loads = true, .gates = true, .packer = &cln_level, .rounds = true,                       \
    .primitive = CLN_FMA16, .helpers = {"levels", "patches"}, .slice = 32, .slowness = 1
#define IN_LINE(its_needs) .objection = cln_line_objection, .needs = (its_needs)

/* The defaults are modest, so that nearly any device can run any strategy when asked to. */
static const cln_strategy strategies[] = {
    {"simple", "lanes=1x1x1,slice=8", .slowness = 16, .objection = simple_objection,
     .needs = simple_needs},
    {"team", "lanes=1x1x64,each=1x4,slice=16,adjacent=1,unroll=1,fixed=0", .wide_loads = true,
     .gates = true, .norms = true, .slowness = 1, .objection = team_objection, .needs = team_needs},
    {"tile", "lanes=8x8x1,each=4x4,slice=4,depth=16,adjacent=8,unroll=4,buffers=1",
     .wide_loads = true, .slowness = 1, .objection = tile_objection, .needs = tile_needs},
    {"stream", "each=1x16,depth=1024,unroll=1,rounds=0", .simd = true, .slowness = 1,
     .objection = stream_objection, .needs = stream_needs},
    {"panel", "each=12x32,depth=64,adjacent=8,unroll=6", .simd = true, .slowness = 1,
     .objection = panel_objection, .needs = panel_needs},
    {"dots", "lanes=1x4x16,each=1x2,slice=16,depth=32,unroll=1,buffers=1,bytes=2",
     .wide_loads = true, .gates = true, .norms = true, .rounds = true, .primitive = CLN_DOT,
     .slowness = 1, .objection = cln_dots_objection, .needs = cln_dots_needs},
    {"crew", "lanes=4x8x2,each=2x2,depth=256,adjacent=4,unroll=1", .wide_loads = true,
     .gates = true, .norms = true, .packer = &cln_pack, .rounds = true, .primitive = CLN_TILES,
     .helpers = {"feed", "pairs"}, .slice = 16, .slowness = 1, .objection = cln_crew_objection,
     .needs = cln_crew_needs},
    {"patch", "lanes=4x8x1,each=2x2,adjacent=4,bytes=1", BY_LEVELS,
     .objection = cln_patch_objection, .needs = cln_patch_needs},
    {"quilt", "lanes=8x8x1,each=2x2,depth=64,adjacent=8,buffers=1,bytes=1", BY_LEVELS,
     .norms = true, .objection = cln_quilt_objection, .needs = cln_quilt_needs},
    {"chunks", "lanes=1x1x32,each=1x2,slice=16", .wide_loads = true, .gates = true, .slowness = 2,
     .objection = chunks_objection, .needs = chunks_needs},

    {"attend_split", "lanes=1x1x64,each=2x2,fill=2", CLN_ATTENTION, .takes_raw_heads = true,
     .objection = cln_split_objection, .needs = cln_split_needs, .write = cln_write_split},
    {"attend_tiled", "lanes=8x8x1,each=2x4,depth=16,unroll=2,fill=2", CLN_ATTENTION,
     .objection = cln_tiled_objection, .needs = cln_tiled_needs, .write = cln_write_tiled},
    {"attend_staged", "lanes=2x1x32,each=1x32,fill=1", CLN_ATTENTION, .rounds = true,
     .primitive = CLN_TILES, .objection = cln_staged_objection, .needs = cln_staged_needs,
     .write = cln_write_staged},
    {"attend_crews", "lanes=1x1x64,fill=1", CLN_ATTENTION, .takes_raw_heads = true, .rounds = true,
     .primitive = CLN_TILES, .objection = cln_crews_objection, .needs = cln_crews_needs,
     .write = cln_write_crews},
    {"attend_merge", "lanes=1x1x64,unroll=4", CLN_MERGING, IN_LINE(cln_lane_for_each),
     .write = cln_write_merge},
    {"blend", "lanes=1x2x32,each=1x1", CLN_BLENDING, .objection = cln_blend_objection,
     .needs = cln_blend_needs, .write = cln_write_blend},
    {"heads", "lanes=1x1x64", CLN_HEADS, IN_LINE(cln_heads_needs), .write = cln_write_heads},
    {"formula", "lanes=1x1x64,unroll=4", CLN_FORMULA, IN_LINE(cln_formula_needs),
     .write = cln_write_formula},
    {"softmax", "lanes=1x1x64,unroll=1", CLN_SOFTMAX, IN_LINE(cln_group_for_each)},
    {"argsort", "lanes=1x1x64", CLN_SORTING, IN_LINE(cln_lane_for_each),
     .write = cln_write_sorting},
    {"choose", "lanes=1x1x64", CLN_CHOOSING, IN_LINE(cln_choose_needs), .write = cln_write_sorting},
    {"group", "lanes=1x1x64", CLN_GROUPING, IN_LINE(cln_group_for_each)},
    {"copy", "lanes=1x1x64", CLN_COPY, IN_LINE(cln_lane_for_each), .write = cln_write_copy},
    {"join", "lanes=1x1x64", CLN_JOIN, IN_LINE(cln_lane_for_each)},
    {"convolve", "lanes=1x1x64", CLN_CONVOLUTION, IN_LINE(cln_lane_for_each)},
    {"slide", "lanes=1x1x64", CLN_SLIDE, IN_LINE(cln_lane_for_each)},
    {"recur", "lanes=1x1x64,depth=4", CLN_RECURRENCE, .objection = cln_recur_objection,
     .needs = cln_recur_needs, .write = cln_write_recur},
    {"time_mix", "lanes=1x1x64,depth=4", CLN_TIME_MIX, .objection = cln_recur_objection,
     .needs = cln_recur_needs, .write = cln_write_time_mix},
    {"accumulate", "lanes=1x1x64", CLN_ACCUMULATION, IN_LINE(cln_group_for_each)},
    {"ramp", "lanes=1x1x64", CLN_RAMP, IN_LINE(cln_lane_for_each)},
    {"unfold", "lanes=1x1x64", CLN_UNFOLDING, IN_LINE(cln_lane_for_each),
     .write = cln_write_unfold},
    {"sweep", "lanes=1x1x64", CLN_SWEEP, IN_LINE(cln_lane_for_each)},
    {"splat", "lanes=1x1x64", CLN_SPLAT, IN_LINE(cln_lane_for_each)},
    {"resample", "lanes=1x1x64", CLN_RESAMPLING, IN_LINE(cln_lane_for_each),
     .write = cln_write_resample},
};

const cln_strategy *cln_strategy_at(size_t index)
{
    return index < CLN_COUNT(strategies) ? &strategies[index] : NULL;
}

const char *clinear_strategy_at(size_t index)
{
    const cln_strategy *strategy = cln_strategy_at(index);
    return strategy && strategy->does == CLN_PRODUCT ? strategy->name : NULL;
}

/* Without a packer, every lane must see the same rows of x, and meet the others at the end. */
static bool can_norm(const cln_kernel *kernel)
{
    const cln_parameters *is = &kernel->is;
    return kernel->strategy->norms && (kernel->strategy->packer ||
                                       (is->m_lanes == 1 && is->k_lanes >= cln_max(is->m_each, 2)));
}

/* A packer reads x once. Other kernels do the norm again in every work-group, and one that spares
 * its registers has them only for one row. */
bool cln_gains_by_norming(const cln_kernel *kernel, const cln_job *job)
{
    bool spares_registers = !kernel->is.buffers || !kernel->is.unroll;
    return can_norm(kernel) && !job->numerics->is_invariant &&
           (kernel->strategy->packer || job->m <= (spares_registers ? 1 : CLN_MOST_NORMED_ROWS));
}

/* More lanes than this would each be left too few registers. */
static bool can_sum_batch(const cln_kernel *kernel, const cln_job *job)
{
    enum { MOST_LANES = 512 };
    return kernel->strategy->gates && !kernel->strategy->packer && cln_tile_m(kernel) == 1 &&
           job->m == 1 && !job->normed && cln_lanes(kernel) * job->batch <= MOST_LANES;
}

/* Each layer has the strategy's own, and a place for its outputs. */
static uint64_t group_local_bytes(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t own = kernel->strategy->needs(kernel, job).local_bytes;
    return job->sums_batch ? job->batch * (own + sizeof(float) * cln_tile_n(kernel)) : own;
}

const char *cln_kernel_objection(const cln_kernel *kernel, const cln_job *job,
                                 const cln_profile *profile)
{
    if (kernel->strategy->does != job->does)
        return "it is for another operation";
    if ((!kernel->is.unroll && kernel->strategy->objection != team_objection) ||
        (!kernel->is.buffers && kernel->strategy->objection == tile_objection))
        return cln_unsound;
    if (job->normed && (!can_norm(kernel) || job->numerics->is_invariant))
        return "it cannot norm x";
    if (job->does == CLN_ATTENTION && job->of.raw_tokens && !kernel->strategy->takes_raw_heads)
        return "it cannot take raw heads";
    if (job->sums_batch && !can_sum_batch(kernel, job))
        return "it cannot add up this batch";
    if (cln_rounds(kernel) && !job->numerics->may_round)
        return "it rounds, which only rounded numerics allow";
    const char *objection = kernel->strategy->objection(kernel, job);
    if (objection)
        return objection;
    const uint64_t lanes = cln_lanes(kernel) * cln_layers(job);
    if (lanes > profile->group_size)
        return "its work-group is larger than the device allows";
    cln_needs needs = kernel->strategy->needs(kernel, job);
    uint64_t on_one_stack = profile->class & CLN_ANY_CPU ? lanes : 1;
    if (needs.private_bytes * on_one_stack > profile->private_bytes)
        return "it needs more private memory than suits this device";
    if (group_local_bytes(kernel, job) >= profile->local_bytes) /* a driver may add a few bytes */
        return "it needs more local memory than the device has";
    if (needs.loop_turns > profile->loop_turns)
        return "its loops would run longer than this driver allows";
    return NULL;
}

bool cln_stages_weights(const cln_kernel *kernel, const cln_job *job)
{
    return kernel->strategy->packer == &cln_pack && cln_is_quantized(job->format);
}

bool cln_stages_book(const cln_kernel *kernel, const cln_job *job, const cln_profile *profile)
{
    enum { LEAST_LANES = 32, ALIGNMENT = 16 };
    uint64_t own = cln_round_up(group_local_bytes(kernel, job) + 1, ALIGNMENT);
    return job->format->book && profile->has_local_memory && cln_lanes(kernel) >= LEAST_LANES &&
           own + cln_codebook_bytes(job->format->book) <= profile->local_bytes;
}

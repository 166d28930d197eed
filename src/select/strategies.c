/* The table of strategies, with what each one's source assumes and uses. */
#include "base/error.h"
#include "base/sizes.h"
#include "select/kernel.h"

enum {
    MAX_SUMS_IN_REGISTERS = 128,
    MAX_SLICES_UNROLLED = 64,
    MAX_PRIVATE_BYTES = 640 << 10 /* on the stack of a CPU driver's thread */
};

static const char unsound[] = "its parameters do not fit together";
static const char too_large[] = "it would need too much private memory";
static const char out_of_order[] = "it does not add in index order, as exact numerics must";

static bool is_power_of_two(uint64_t number)
{
    return (number & (number - 1)) == 0;
}

static bool has_sound_slice(const cln_parameters *is)
{
    return is->slice >= 4 && is_power_of_two(is->slice);
}

static uint64_t sum_bytes(const cln_job *job)
{
    return job->numerics == CLINEAR_F64_SUMS ? sizeof(double) : sizeof(float);
}

static uint64_t no_local_bytes(const cln_kernel *kernel, const cln_job *job)
{
    (void)kernel, (void)job;
    return 0;
}

static uint64_t partials_bytes(const cln_kernel *kernel, const cln_job *job)
{
    return kernel->is.k_lanes * (cln_tile_m(kernel) * cln_tile_n(kernel) + 1) * sum_bytes(job);
}

static uint64_t slices_per_lane(const cln_kernel *kernel, const cln_job *job)
{
    return job->k / cln_slice(kernel, job->format) / kernel->is.k_lanes;
}

/* ---- simple and team ------------------------------------------------------------------------- */

static const char *simple_objection(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    const cln_parameters *is = &kernel->is;
    return is->m_lanes == 1 && is->k_lanes == 1 && has_sound_slice(is) ? NULL : unsound;
}

static const char *team_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (!has_sound_slice(is) || is->k_lanes % is->adjacent != 0 ||
        is->k_lanes * is->slice % job->format->info.block_values != 0)
        return unsound;
    if (is->m_each * is->n_each > MAX_SUMS_IN_REGISTERS ||
        is->n_each * is->unroll > MAX_SLICES_UNROLLED)
        return too_large;
    return job->numerics == CLINEAR_EXACT ? out_of_order : NULL;
}

/* ---- tile ------------------------------------------------------------------------------------ */

static const char *tile_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint32_t slice = cln_slice(kernel, job->format);
    if (!has_sound_slice(is) || !is_power_of_two(is->depth) || is->depth < slice ||
        is->depth % is->k_lanes != 0 || is->n_lanes % is->adjacent != 0)
        return unsound;
    uint64_t staged =
        (cln_tile_m(kernel) / 4 + cln_tile_n(kernel) / slice) * is->depth / cln_lanes(kernel);
    if (is->m_each * is->n_each > MAX_SUMS_IN_REGISTERS || staged > MAX_SLICES_UNROLLED)
        return too_large;
    if ((job->x_transposed && cln_tile_m(kernel) % 4 != 0) ||
        (job->w_transposed && cln_tile_n(kernel) % slice != 0))
        return "its tile is too narrow for a transposed operand";
    return job->numerics == CLINEAR_EXACT && is->k_lanes > 1 ? out_of_order : NULL;
}

static uint64_t staged_floats(uint64_t rows, uint64_t depth, uint64_t part)
{
    return cln_round_up(rows * depth + cln_max(32, 4 * depth / part), 4);
}

static uint64_t tile_local_bytes(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t step = staged_floats(cln_tile_m(kernel), is->depth, 4) +
                    staged_floats(cln_tile_n(kernel), is->depth, cln_slice(kernel, job->format));
    return cln_max(is->buffers * step * sizeof(float),
                   is->k_lanes > 1 ? partials_bytes(kernel, job) : 0);
}

static uint64_t tile_loop_turns(const cln_kernel *kernel, const cln_job *job)
{
    return job->k / kernel->is.k_lanes + job->k / kernel->is.depth;
}

/* ---- stream and panel ------------------------------------------------------------------------ */

static const char *stream_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (is->depth % CLN_MAX_BLOCK_VALUES != 0 || is->n_each % is->unroll != 0)
        return unsound;
    if (is->m_each * is->unroll > 16 ||
        sizeof(float) * is->m_each * (is->depth + is->n_each) > MAX_PRIVATE_BYTES)
        return too_large;
    if (job->numerics == CLINEAR_F64_SUMS)
        return "it has no f64 sums";
    return job->numerics == CLINEAR_EXACT ? out_of_order : NULL;
}

static uint64_t stream_loop_turns(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    return (slices_per_lane(kernel, job) + 4) * (is->n_each / is->unroll + is->m_each) +
           (uint64_t)is->m_each * is->n_each * 2;
}

static const char *panel_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (is->depth % 32 != 0 || is->n_each % 16 != 0)
        return unsound;
    uint64_t operands = sizeof(float) * is->depth * (is->n_each + is->unroll);
    uint64_t sums = sum_bytes(job) * cln_round_up(is->m_each, is->unroll) * is->n_each;
    return is->unroll > 16 || operands + sums > MAX_PRIVATE_BYTES ? too_large : NULL;
}

static uint64_t panel_loop_turns(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t rows = cln_min(job->m, kernel->is.m_each),
             columns = cln_min(job->n, kernel->is.n_each);
    uint64_t panels = cln_div_up(columns, 16);
    return (job->k + 32) * ((cln_div_up(rows, kernel->is.unroll) + 3) * panels + rows) +
           rows * columns;
}

/* ---- The table ------------------------------------------------------------------------------- */

static const cln_strategy strategies[] = {
    {"simple", "lanes=1x1x1,slice=8", false, 16, simple_objection, no_local_bytes, slices_per_lane},
    {"team", "lanes=1x1x64,each=1x4,slice=16,adjacent=1,unroll=1,fixed=0", false, 2, team_objection,
     partials_bytes, slices_per_lane},
    {"tile", "lanes=8x8x1,each=4x4,slice=4,depth=16,adjacent=8,unroll=16,buffers=1", false, 1,
     tile_objection, tile_local_bytes, tile_loop_turns},
    {"stream", "each=1x64,depth=4096,unroll=2", true, 1, stream_objection, no_local_bytes,
     stream_loop_turns},
    {"panel", "each=256x64,depth=256,unroll=6", true, 1, panel_objection, no_local_bytes,
     panel_loop_turns},
};

const cln_strategy *cln_strategy_at(size_t index)
{
    return index < CLN_COUNT(strategies) ? &strategies[index] : NULL;
}

const char *clinear_strategy_at(size_t index)
{
    return index < CLN_COUNT(strategies) ? strategies[index].name : NULL;
}

const char *cln_kernel_objection(const cln_kernel *kernel, const cln_job *job,
                                 const cln_limits *limits)
{
    const char *objection = kernel->strategy->objection(kernel, job);
    if (objection)
        return objection;
    if (cln_lanes(kernel) > limits->group_size)
        return "its work-group is larger than the device allows";
    if (kernel->strategy->local_bytes(kernel, job) > limits->local_bytes)
        return "it needs more local memory than the device has";
    if (kernel->strategy->loop_turns(kernel, job) > limits->loop_turns)
        return "its loops would run longer than this driver allows";
    return NULL;
}

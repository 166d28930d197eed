#include "cases/graph_cases.h"

#include "cases/vetting.h"
#include "kernels/attention.h"
#include "kernels/dispatch.h"

static const struct {
    cln_make_fn *make;
    unsigned turns;
} cases[] = {
    [CLN_ATTENTION] = {cln_make_attention, 2},
    [CLN_MERGING] = {cln_make_merging, 1},
    [CLN_BLENDING] = {cln_make_blending, 1},
    [CLN_HEADS] = {cln_make_heads, 2},
    [CLN_FORMULA] = {cln_make_formula, 2},
    [CLN_SOFTMAX] = {cln_make_softmax, 2},
    [CLN_SORTING] = {cln_make_sorting, 4},
    [CLN_CHOOSING] = {cln_make_choosing, 3},
    [CLN_GROUPING] = {cln_make_grouping, 1},
    [CLN_COPY] = {cln_make_copy, 2},
    [CLN_JOIN] = {cln_make_join, 3},
    [CLN_CONVOLUTION] = {cln_make_convolution, 1},
    [CLN_SLIDE] = {cln_make_slide, 1},
    [CLN_RECURRENCE] = {cln_make_recurrence, 1},
    [CLN_TIME_MIX] = {cln_make_time_mix, 1},
    [CLN_ACCUMULATION] = {cln_make_accumulation, 1},
    [CLN_RAMP] = {cln_make_ramp, 2},
    [CLN_UNFOLDING] = {cln_make_unfolding, 1},
    [CLN_SWEEP] = {cln_make_sweep, 4},
    [CLN_SPLAT] = {cln_make_splat, 2},
    [CLN_RESAMPLING] = {cln_make_resampling, 4},
};

static cln_make_fn *const lifesize_cases[CLN_OPERATION_COUNT] = {
    [CLN_BLENDING] = cln_make_lifesize_blending,
    [CLN_SORTING] = cln_make_lifesize_sorting,
    [CLN_JOIN] = cln_make_lifesize_join,
    [CLN_ACCUMULATION] = cln_make_lifesize_accumulation,
    [CLN_RAMP] = cln_make_lifesize_ramp,
    [CLN_UNFOLDING] = cln_make_lifesize_unfolding,
    [CLN_SWEEP] = cln_make_lifesize_sweep,
    [CLN_SPLAT] = cln_make_lifesize_splat,
    [CLN_RESAMPLING] = cln_make_lifesize_resampling,
};

unsigned cln_turns_of(cln_operation does)
{
    return cases[does].turns;
}

clinear_status cln_graph_case_make(cln_case *own, clinear_error *error)
{
    cln_operation does = own->work.job.does;
    CLN_TRY((!cln_is_small(own) && lifesize_cases[does] ? lifesize_cases[does]
                                                        : cases[does].make)(own, error));
    return cln_case_upload(own, error);
}

static clinear_status add(cln_case *own, cln_dispatch dispatch, clinear_error *error)
{
    for (size_t i = 0; i < CLN_MAX_BUFFERS; i++)
        dispatch.buffers[i] = own->buffer;
    return cln_dispatch_add(&own->commands, own->venue.profile, &dispatch, error);
}

/* The parts lie in the first array, where the merge looks for them. The second small case is split
 * as for a large device. */
static clinear_status add_attention(cln_case *own, const cln_kernel *kernel, clinear_error *error)
{
    enum { MANY_UNITS = 64 };
    const cln_job *job = &own->work.job;
    const cln_array *parts = &own->arrays[0];
    cln_profile profile = *own->venue.profile;
    if (own->work.turn)
        profile.compute_units = MANY_UNITS;
    cln_raw_attention all = own->is.raw;
    cln_attention *is = &all.attention;
    cln_splitting splitting = cln_split_cells(kernel, job, &profile, parts->bytes, is);
    if (is->splits > 1)
        is->out = parts->is;
    CLN_TRY(add(own,
                (cln_dispatch){kernel, job, .first_group = &is->first_group, splitting.groups,
                               splitting.group_work},
                error));
    if (is->splits == 1)
        return CLINEAR_OK;

    const cln_tensor *out = &own->is.attention.out;
    const cln_job merging = cln_filled_in(
        (cln_job){CLN_MERGING, .m = (uint64_t)out->size[0] * out->size[1] * out->size[2],
                  .numerics = job->numerics, .branches = job->branches});
    cln_kernel merger;
    CLN_TRY(cln_choose_sound(&own->venue, &merging, own->commands.wishes, &merger, error));
    is->out = *out;
    return add(own, (cln_dispatch){&merger, &merging, .first_group = &is->first_group}, error);
}

clinear_status cln_graph_case_launch(cln_case *own, const cln_kernel *kernel, clinear_error *error)
{
    const cln_job *job = &own->work.job;
    cln_commands_clear(&own->commands);
    if (job->does == CLN_ATTENTION)
        return add_attention(own, kernel, error);
    cln_dispatch dispatch = {kernel, job, .first_group = &own->is.first_group};
    if (job->does == CLN_FORMULA)
        dispatch.groups = cln_share_out_rows(kernel, job, &own->is.formula);
    if (job->does == CLN_BLENDING)
        dispatch.groups = cln_blend_groups(kernel, &own->is.blending);
    return add(own, dispatch, error);
}

/* A program takes seconds to build, so the boxes of a plan do not each get the kernel that would
 * suit them best. They are sorted into three kinds, and each kind shares the program of its
 * largest. */
#include "op/planner.h"

#include "base/sizes.h"
#include "kernels/choice.h"
#include "kernels/rounding.h"
#include "op/launch.h"
#include "op/probes.h"
#include "op/route.h"

typedef enum { WHOLE_SUMS, CUT_SUMS, PART_OF_A_BLOCK, KINDS } kind;

typedef struct {
    cln_job job; /* the largest; its format is NULL if there is no box of this kind */
    uint64_t longest_k;
    cln_traits traits;
    char tuned[CLN_KERNEL_NAME_SIZE];
    cln_choice choice;
    cln_kernel kernel;
} cohort;

typedef struct {
    clinear_plan *plan;
    const cln_problem *problem;
    cohort cohorts[KINDS];
    cohort *busy; /* whose box was the last to be added */
} planner;

static cohort *cohort_of(planner *at, const cln_box *box)
{
    uint64_t k = cln_extent(box, CLN_K);
    if (k < at->problem->operands[CLN_W].format->info.block_values)
        return &at->cohorts[PART_OF_A_BLOCK];
    return &at->cohorts[k == at->problem->whole.end[CLN_K] ? WHOLE_SUMS : CUT_SUMS];
}

static uint64_t size_of(const cln_job *job)
{
    return cln_mul(cln_mul(job->m * job->n, job->k + 1), job->batch);
}

static clinear_status survey_box(void *data, const cln_box *box, clinear_error *error)
{
    (void)error;
    planner *at = data;
    cohort *own = cohort_of(at, box);
    cln_job job = cln_job_of(at->problem, box);
    cln_traits traits = cln_traits_of(at->problem, box);
    own->traits = own->job.format ? cln_common_traits(own->traits, traits) : traits;
    own->longest_k = cln_max(own->longest_k, job.k);
    if (size_of(&job) > size_of(&own->job))
        own->job = job;
    return CLINEAR_OK;
}

static clinear_status choose_first(planner *at, cohort *own, clinear_error *error)
{
    clinear_context *context = at->plan->context;
    own->job.k = own->longest_k; /* the kernel's loops must suit every box */
    own->choice = (cln_choice){
        .job = &own->job,
        .profile = &context->profile,
        /* Only one strategy does a part of a block, or no block at all. */
        .forced = own == &at->cohorts[PART_OF_A_BLOCK] ? "simple" : at->problem->desc.kernel,
        .tuned = cln_is_tunable(&own->job) ? cln_preferences_find(&context->preferences, &own->job,
                                                                  &context->profile, own->tuned)
                                           : NULL,
    };
    if (cln_choice_next(&own->choice, &own->kernel))
        return CLINEAR_OK;
    if (own->choice.forced)
        return CLN_UNSUPPORTED(error, "kernel %s cannot do this: %s", own->choice.forced,
                               own->choice.objection);
    return CLN_UNSUPPORTED(error, "not even the simplest kernel can do this: %s",
                           own->choice.objection);
}

static uint64_t packed_bytes(const cohort *own, const cln_box *box)
{
    if (!own->job.format || !own->kernel.strategy->packer)
        return 0;
    return cln_packed_bytes(&own->kernel, cln_extent(box, CLN_BATCH), cln_extent(box, CLN_M),
                            cln_extent(box, CLN_K));
}

static clinear_status find_scratch(planner *at, clinear_error *error)
{
    if (at->plan->scratch || cln_has(at->problem, CLN_SCRATCH))
        return CLINEAR_OK;
    uint64_t bytes = 0;
    for (const cohort *own = at->cohorts; own < at->cohorts + KINDS; own++)
        bytes = cln_max(bytes, packed_bytes(own, &at->problem->whole));
    return cln_buffer_create(&at->plan->context->device, CL_MEM_READ_WRITE,
                             cln_min(bytes, at->problem->scratch_bytes), NULL, &at->plan->scratch,
                             error);
}

/* Halves the box along its side of most tiles, until its grid and its work are in bounds. If x is
 * to be packed, that takes a group for each row, and must fit the scratch. */
static clinear_status add_box(void *data, const cln_box *box, clinear_error *error)
{
    planner *at = data;
    const cohort *own = at->busy = cohort_of(at, box);
    const cln_profile *profile = &at->plan->context->profile;
    bool packs = own->kernel.strategy->packer;
    bool too_much_x = packs && (packed_bytes(own, box) > at->problem->scratch_bytes ||
                                cln_extent(box, CLN_M) > profile->groups);
    const uint64_t tile[CLN_AXES] = {[CLN_BATCH] = cln_layers(&own->job),
                                     [CLN_M] = cln_tile_m(&own->kernel),
                                     [CLN_N] = too_much_x ? 0 : cln_tile_n(&own->kernel)};
    uint64_t work = cln_extent(box, CLN_K) * cln_slowness(&own->kernel, &own->job), most_tiles = 1;
    cln_axis longest = CLN_N;
    for (cln_axis axis = 0; axis < CLN_AXES; axis++) {
        if (tile[axis] == 0)
            continue;
        uint64_t tiles = cln_div_up(cln_extent(box, axis), tile[axis]);
        work = cln_mul(work, tiles * tile[axis]);
        if (tiles > most_tiles)
            most_tiles = tiles, longest = axis;
    }
    uint64_t matrices = at->problem->gated ? 2 : 1;
    if (most_tiles == 1 || (!too_much_x && most_tiles <= profile->groups / matrices &&
                            work <= profile->work / matrices)) {
        if (packs)
            CLN_TRY(find_scratch(at, error));
        return cln_launch_add(at->plan, at->problem, box, &own->kernel, own->traits, error);
    }

    cln_box first = *box, second = *box;
    first.end[longest] = second.begin[longest] =
        box->begin[longest] + most_tiles / 2 * tile[longest];
    CLN_TRY(add_box(at, &first, error));
    return add_box(at, &second, error);
}

/* A kernel that does not build or launch gives way to its cohort's next, and all starts again. */
static clinear_status add_boxes(planner *at, clinear_error *error)
{
    const clinear_plan *before = at->problem->desc.follows;
    for (;;) {
        at->plan->packed = before ? before->packed : (cln_packing){0};
        clinear_status status = cln_route(at->problem, add_box, at, error);
        if ((status != CLINEAR_BUILD_FAILED && status != CLINEAR_DRIVER_ERROR) ||
            !cln_choice_next(&at->busy->choice, &at->busy->kernel))
            return status;
        cln_commands_clear(&at->plan->commands);
        if (at->plan->scratch) /* the next kernel may need more */
            clReleaseMemObject(at->plan->scratch);
        at->plan->scratch = NULL;
    }
}

/* An image covers a whole buffer, which must not be written while it is read. */
static bool can_be_an_image(const cln_problem *problem, const cln_device *device)
{
    const cln_piece *scratch = problem->operands[CLN_SCRATCH].pieces;
    const cln_operand *y = &problem->operands[CLN_Y];
    bool can = (scratch ? scratch->facts.size : problem->scratch_bytes) / sizeof(cl_uint4) <=
               device->properties.image_cells;
    for (size_t i = 0; scratch && i < y->piece_count; i++)
        can &= y->pieces[i].facts.space != scratch->facts.space;
    return can;
}

clinear_status cln_plan_fill(clinear_plan *plan, cln_problem *problem, clinear_error *error)
{
    if (problem->numerics->may_round)
        CLN_TRY(cln_probed_branches(plan->context, &problem->branches, error));
    if (!can_be_an_image(problem, &plan->context->device))
        problem->branches.of[CLN_IMAGES] = NULL;
    const cln_operand *w = &problem->operands[CLN_W];
    if (w->piece_count && !w->pieces->facts.space)
        plan->borrowed = (uintptr_t)w->pieces->facts.origin;
    planner at = {.plan = plan, .problem = problem};
    CLN_TRY(cln_route(problem, survey_box, &at, error));
    for (cohort *own = at.cohorts; own < at.cohorts + KINDS; own++)
        if (own->job.format)
            CLN_TRY(choose_first(&at, own, error));
    CLN_TRY(add_boxes(&at, error));
    for (const cohort *own = at.cohorts; own < at.cohorts + KINDS; own++) {
        if (size_of(&own->job) > size_of(&plan->job)) {
            plan->job = own->job;
            cln_kernel_name(&own->kernel, plan->kernel);
        }
    }
    return CLINEAR_OK;
}

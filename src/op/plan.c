/* Plans: a kernel for each box of the work, in launches of bounded size. */
#include "op/plan.h"

#include "base/sizes.h"
#include "device/driver.h"
#include "op/route.h"
#include "op/step.h"
#include "select/choice.h"

#include <stdlib.h>

struct clinear_plan {
    clinear_context *context;
    cln_step *steps;
    size_t count, capacity;

    /* The largest job, and its kernel. */
    cln_job job;
    char kernel[CLN_KERNEL_NAME_SIZE];
};

typedef struct {
    clinear_plan *plan;
    const cln_problem *problem;
} planner;

static void drop_steps(clinear_plan *plan, size_t keep)
{
    while (plan->count > keep)
        cln_step_free(&plan->steps[--plan->count], plan->context);
}

static clinear_status add_step(const planner *at, const cln_box *box, const cln_kernel *kernel,
                               clinear_error *error)
{
    clinear_plan *plan = at->plan;
    if (plan->count == plan->capacity) {
        cln_step *steps = realloc(plan->steps, (2 * plan->capacity + 1) * sizeof *steps);
        if (!steps)
            return CLN_NO_MEMORY(error);
        plan->steps = steps;
        plan->capacity = 2 * plan->capacity + 1;
    }
    CLN_TRY(
        cln_step_init(&plan->steps[plan->count], plan->context, at->problem, box, kernel, error));
    plan->count++;
    return CLINEAR_OK;
}

/* Halves the box along its side of most tiles, until both its grid and its work are in bounds. */
static clinear_status add_bounded_steps(const planner *at, const cln_box *box,
                                        const cln_kernel *kernel, clinear_error *error)
{
    const cln_limits *limits = &at->plan->context->limits;
    const uint64_t tile[CLN_AXES] = {
        [CLN_BATCH] = 1, [CLN_M] = cln_tile_m(kernel), [CLN_N] = cln_tile_n(kernel)};
    uint64_t work = cln_extent(box, CLN_K) * kernel->strategy->slowness, most_tiles = 1;
    cln_axis longest = CLN_N;
    for (cln_axis axis = 0; axis < CLN_AXES; axis++) {
        if (tile[axis] == 0)
            continue;
        uint64_t tiles = cln_div_up(cln_extent(box, axis), tile[axis]);
        work = cln_mul(work, tiles * tile[axis]);
        if (tiles > most_tiles)
            most_tiles = tiles, longest = axis;
    }
    if (most_tiles == 1 || (most_tiles <= limits->groups && work <= limits->work))
        return add_step(at, box, kernel, error);

    cln_box first = *box, second = *box;
    first.end[longest] = second.begin[longest] =
        box->begin[longest] + most_tiles / 2 * tile[longest];
    CLN_TRY(add_bounded_steps(at, &first, kernel, error));
    return add_bounded_steps(at, &second, kernel, error);
}

static cln_job job_of(const cln_problem *problem, const cln_box *box)
{
    return (cln_job){
        .format = problem->operands[CLN_W].format,
        .m = cln_extent(box, CLN_M),
        .n = cln_extent(box, CLN_N),
        .k = cln_extent(box, CLN_K),
        .batch = cln_extent(box, CLN_BATCH),
        .numerics = problem->desc.numerics,
        .x_transposed = problem->operands[CLN_X].value_axis != CLN_K,
        .w_transposed = problem->operands[CLN_W].value_axis != CLN_K,
    };
}

static uint64_t size_of(const cln_job *job)
{
    return cln_mul(cln_mul(job->m * job->n, job->k + 1), job->batch);
}

/* Tuning measures single products of untransposed operands, and speaks for those alone. */
static bool is_tunable(const cln_job *job)
{
    return job->batch == 1 && !job->x_transposed && !job->w_transposed;
}

static clinear_status add_box(void *data, const cln_box *box, clinear_error *error)
{
    const planner *at = data;
    clinear_plan *plan = at->plan;
    cln_job job = job_of(at->problem, box);
    char tuned[CLN_KERNEL_NAME_SIZE];
    cln_choice choice = {
        .job = &job,
        .limits = &plan->context->limits,
        /* Only one strategy does a part of a block, or no block at all. */
        .forced = job.k < job.format->info.block_values ? "simple" : at->problem->desc.kernel,
        .tuned = is_tunable(&job) ? cln_preferences_find(&plan->context->preferences, &job, tuned)
                                  : NULL,
    };

    size_t earlier_steps = plan->count;
    clinear_status status = CLINEAR_UNSUPPORTED;
    cln_kernel kernel;
    while (cln_choice_next(&choice, &kernel)) {
        status = add_bounded_steps(at, box, &kernel, error);
        if (status != CLINEAR_BUILD_FAILED && status != CLINEAR_DRIVER_ERROR)
            break;
        drop_steps(plan, earlier_steps);
    }
    if (status == CLINEAR_UNSUPPORTED && choice.forced)
        return CLN_UNSUPPORTED(error, "kernel %s cannot do this: %s", choice.forced,
                               choice.objection);
    if (status == CLINEAR_UNSUPPORTED)
        return CLN_UNSUPPORTED(error, "not even the simplest kernel can do this: %s",
                               choice.objection);
    if (status == CLINEAR_OK && size_of(&job) > size_of(&plan->job)) {
        plan->job = job;
        cln_kernel_name(&kernel, plan->kernel);
    }
    return status;
}

clinear_status clinear_plan_create(clinear_context *context, const clinear_plan_desc *desc,
                                   clinear_plan **plan, clinear_error *error)
{
    if (plan)
        *plan = NULL;
    if (!context || !desc || !plan)
        return CLN_INVALID(error, "%s is NULL", !context ? "context" : !desc ? "desc" : "plan");
    clinear_plan *made = calloc(1, sizeof *made);
    if (!made)
        return CLN_NO_MEMORY(error);
    made->context = context;

    /* A kernel that is passed over leaves a message, which is not the caller's business. */
    clinear_error cause;
    cln_problem problem;
    clinear_status status = cln_problem_read(&context->device, desc, &problem, &cause);
    if (status == CLINEAR_OK)
        status = cln_route(&problem, add_box, &(planner){made, &problem}, &cause);
    cln_problem_free(&problem);
    if (status != CLINEAR_OK) {
        clinear_plan_free(made);
        return CLN_FAIL(error, status, "%s", cause.message);
    }
    *plan = made;
    return CLINEAR_OK;
}

void clinear_plan_free(clinear_plan *plan)
{
    if (!plan)
        return;
    drop_steps(plan, 0);
    free(plan->steps);
    free(plan);
}

/* Each step waits for the one before, so that the last one's event speaks for all. */
static cl_int enqueue_chain(const clinear_plan *plan, cl_command_queue queue, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event)
{
    cl_event previous = NULL;
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < plan->count && code == CL_SUCCESS; i++) {
        cl_event done = NULL;
        code = cln_step_enqueue(&plan->steps[i], queue, i ? 1 : wait_count,
                                i ? &previous : wait_list, i + 1 < plan->count ? &done : event);
        if (previous)
            clReleaseEvent(previous);
        previous = done;
    }
    return code;
}

clinear_status clinear_plan_enqueue(const clinear_plan *plan, cl_command_queue queue,
                                    cl_uint wait_count, const cl_event *wait_list, cl_event *event,
                                    clinear_error *error)
{
    if (!plan || (wait_count > 0 && !wait_list))
        return CLN_INVALID(error, "%s is NULL", plan ? "wait_list" : "plan");
    if (!queue)
        queue = plan->context->device.queue;
    if (wait_count == 0)
        wait_list = NULL;
    cl_int code = CL_SUCCESS;
    if (plan->count > 0)
        code = enqueue_chain(plan, queue, wait_count, wait_list, event);
    else if (event || wait_list)
        code = clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
    return cln_driver(code, "enqueue a plan", error);
}

clinear_status cln_run_once(clinear_context *context, const clinear_plan_desc *desc,
                            cl_command_queue queue, cl_event *event, clinear_error *error)
{
    clinear_plan *plan;
    CLN_TRY(clinear_plan_create(context, desc, &plan, error));
    clinear_status status = clinear_plan_enqueue(plan, queue, 0, NULL, event, error);
    clinear_plan_free(plan);
    return status;
}

const char *clinear_plan_kernel(const clinear_plan *plan)
{
    return plan->kernel;
}

size_t clinear_plan_launches(const clinear_plan *plan)
{
    return plan->count;
}

clinear_status clinear_plan_prefer(const clinear_plan *plan, clinear_error *error)
{
    if (!plan)
        return CLN_INVALID(error, "plan is NULL");
    if (!is_tunable(&plan->job))
        return CLN_UNSUPPORTED(error, "only a single product of untransposed x and w can be tuned");
    return cln_preferences_keep(&plan->context->preferences, clinear_context_device(plan->context),
                                &plan->job, plan->kernel, error);
}

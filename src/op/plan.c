/* Level 3: plans. */
#include "op/plan.h"

#include "base/mapped.h"
#include "device/driver.h"
#include "op/planner.h"

#include <stdlib.h>

clinear_status cln_plan_begin(clinear_context *context, const void *desc, clinear_plan **plan,
                              clinear_error *error)
{
    if (plan)
        *plan = NULL;
    if (!context || !desc || !plan)
        return CLN_INVALID(error, "%s is NULL", !context ? "context" : !desc ? "desc" : "plan");
    CLN_TRY(cln_driver_usable(error));
    if (!(*plan = calloc(1, sizeof **plan)))
        return CLN_NO_MEMORY(error);
    (*plan)->context = context;
    (*plan)->commands =
        (cln_commands){&context->programs, &context->submission, .wishes = context->wishes};
    return CLINEAR_OK;
}

static void release(clinear_plan *plan)
{
    cln_commands_clear(&plan->commands);
    if (plan->scratch)
        clReleaseMemObject(plan->scratch);
    free(plan);
}

clinear_status cln_plan_end(clinear_plan **plan, clinear_status status)
{
    if (status != CLINEAR_OK) {
        release(*plan);
        *plan = NULL;
    }
    return status;
}

static clinear_status create(clinear_context *context, const clinear_plan_desc *desc,
                             const cln_fused *fused, cln_names names, clinear_plan **plan,
                             clinear_error *error)
{
    CLN_TRY(cln_plan_begin(context, desc, plan, error));

    /* A kernel that is passed over leaves a message, which is not the caller's business. */
    clinear_error cause;
    cln_problem problem;
    clinear_status status =
        cln_problem_read(&context->device, desc, fused, names, &problem, &cause);
    (*plan)->is_forced = problem.desc.kernel;
    if (status == CLINEAR_OK)
        status = cln_plan_fill(*plan, &problem, &cause);
    cln_problem_free(&problem);
    if (status != CLINEAR_OK)
        cln_describe(error, status, "%s", cause.message);
    return cln_plan_end(plan, status);
}

clinear_status clinear_plan_create(clinear_context *context, const clinear_plan_desc *desc,
                                   clinear_plan **plan, clinear_error *error)
{
    return create(context, desc, NULL, CLN_USUAL_NAMES, plan, error);
}

clinear_status cln_plan_fused(clinear_context *context, const clinear_plan_desc *desc,
                              const cln_fused *fused, clinear_plan **plan, clinear_error *error)
{
    return create(context, desc, fused, CLN_USUAL_NAMES, plan, error);
}

void clinear_plan_free(clinear_plan *plan)
{
    if (plan && !cln_driver_is_inherited())
        release(plan);
}

clinear_status clinear_plan_enqueue(const clinear_plan *plan, cl_command_queue queue,
                                    cl_uint wait_count, const cl_event *wait_list, cl_event *event,
                                    clinear_error *error)
{
    if (!plan || (wait_count > 0 && !wait_list))
        return CLN_INVALID(error, "%s is NULL", plan ? "wait_list" : "plan");
    CLN_TRY(cln_driver_usable(error));
    CLN_TRY(cln_check_mapped(plan->borrowed, error));
    cl_command_queue own = plan->context->device.queue;
    queue = queue ? queue : own;
    CLN_TRY(cln_driver(cln_commands_enqueue(&plan->commands, queue, wait_count,
                                            wait_count ? wait_list : NULL, event),
                       "enqueue a plan", error));

    /* Another queue may wait for the event only once ours is flushed. If that fails, so does the
     * wait. */
    if (event && queue == own)
        clFlush(queue);
    return CLINEAR_OK;
}

clinear_status cln_run_once(clinear_context *context, const clinear_plan_desc *desc,
                            cln_names names, cl_command_queue queue, cl_event *event,
                            clinear_error *error)
{
    clinear_plan *plan;
    CLN_TRY(create(context, desc, NULL, names, &plan, error));
    clinear_status status = clinear_plan_enqueue(plan, queue, 0, NULL, event, error);
    release(plan);
    return status;
}

const char *clinear_plan_kernel(const clinear_plan *plan)
{
    return plan->kernel;
}

size_t clinear_plan_launches(const clinear_plan *plan)
{
    return cln_commands_launches(&plan->commands);
}

clinear_status clinear_plan_prefer(const clinear_plan *plan, clinear_error *error)
{
    if (!plan)
        return CLN_INVALID(error, "plan is NULL");
    if (!cln_is_tunable(&plan->job))
        return CLN_UNSUPPORTED(error, "only a product of untransposed x and w can be tuned");
    return cln_preferences_keep(&plan->context->preferences, clinear_context_device(plan->context),
                                &plan->job, plan->kernel, error);
}

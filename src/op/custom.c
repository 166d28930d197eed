/* Plans of other kernels than products': the caller's own, or a graph's. */
#include "base/descriptor.h"
#include "base/text.h"
#include "op/plan.h"
#include "op/planner.h"

#include <stdint.h>
#include <stdio.h>

enum { MAX_PARTS = 1024 };

static clinear_status check(const clinear_context *context, const clinear_custom_desc *desc,
                            clinear_error *error)
{
    if (!desc->entry || !desc->sources || desc->source_count == 0 || desc->source_count > MAX_PARTS)
        return CLN_INVALID(error, "a custom plan needs an entry, and 1 to %d sources", MAX_PARTS);
    for (size_t i = 0; i < desc->source_count; i++)
        if (!desc->sources[i])
            return CLN_INVALID(error, "source %zu is NULL", i);
    if (desc->buffer_count > CLN_MAX_BUFFERS || (desc->buffer_count && !desc->buffers))
        return CLN_INVALID(error, "buffers must be an array of at most %d", CLN_MAX_BUFFERS);
    if (!desc->value || desc->value_size == 0 || desc->value_size > CLN_MAX_VALUES_SIZE)
        return CLN_INVALID(error, "value must have 1 to %d bytes", CLN_MAX_VALUES_SIZE);
    if (desc->group_size == 0 || desc->groups[0] > SIZE_MAX / desc->group_size)
        return CLN_INVALID(error, "group_size is 0, or the grid overflows");
    if (desc->group_size > clinear_context_device(context)->max_group_size)
        return CLN_UNSUPPORTED(error, "a group of %zu is larger than the device allows",
                               desc->group_size);
    return CLINEAR_OK;
}

static clinear_status add_launch(clinear_plan *plan, const clinear_custom_desc *desc,
                                 clinear_error *error)
{
    cln_escape(plan->kernel, sizeof plan->kernel, desc->title ? desc->title : desc->entry);
    const cln_source source = {.title = plan->kernel,
                               .parts = desc->sources,
                               .part_count = (cl_uint)desc->source_count,
                               .telling_parts = (cl_uint)desc->source_count,
                               .entry = desc->entry,
                               .group_size = desc->group_size,
                               .buffer_count = (cl_uint)desc->buffer_count,
                               .values_size = desc->value_size};
    cln_arguments arguments = {.values = desc->value};
    for (size_t i = 0; i < desc->buffer_count; i++)
        arguments.buffers[i] = desc->buffers[i];
    const size_t groups[3] = {desc->groups[0], desc->groups[1] ? desc->groups[1] : 1,
                              desc->groups[2] ? desc->groups[2] : 1};
    return cln_commands_add_launch(&plan->commands, &source, &arguments, groups, error);
}

clinear_status clinear_plan_create_custom(clinear_context *context, const clinear_custom_desc *desc,
                                          clinear_plan **plan, clinear_error *error)
{
    clinear_custom_desc own;
    CLN_TRY(cln_plan_begin(context, desc, plan, error));
    clinear_status status = cln_read_descriptor(
        &own, sizeof own, desc, CLN_SIZE_THROUGH(clinear_custom_desc, groups), error);
    if (status == CLINEAR_OK)
        status = check(context, &own, error);
    if (status == CLINEAR_OK && own.groups[0] > 0)
        status = add_launch(*plan, &own, error);
    return cln_plan_end(plan, status);
}

clinear_status cln_plan_dispatch(clinear_context *context, const cln_profile *profile,
                                 const cln_dispatch *dispatch, clinear_plan **plan,
                                 clinear_error *error)
{
    CLN_TRY(cln_plan_begin(context, dispatch, plan, error));
    snprintf((*plan)->kernel, sizeof(*plan)->kernel, "%.*s", CLN_KERNEL_NAME_SIZE - 1,
             cln_title_of(dispatch->kernel, dispatch->job).text);
    return cln_plan_end(plan, cln_dispatch_add(&(*plan)->commands, profile, dispatch, error));
}

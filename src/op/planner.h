/* From a checked problem to commands: kernels for its boxes, in launches of bounded size. */
#ifndef CLN_PLANNER_H
#define CLN_PLANNER_H

#include "device/commands.h"
#include "op/context.h"
#include "op/packing.h"

struct clinear_plan {
    clinear_context *context;
    cln_commands commands;

    bool is_forced;     /* to a kernel, which then is not vetted */
    uintptr_t borrowed; /* the host's address of w, if the device reads it there */
    cl_mem scratch;     /* if it has its own */
    cln_packing packed; /* after the last of the commands */

    /* The largest job, and its kernel. */
    cln_job job;
    char kernel[CLN_KERNEL_NAME_SIZE];
};

/* `plan` has its context and no commands. */
clinear_status cln_plan_fill(clinear_plan *plan, cln_problem *problem, clinear_error *error);

/* Tuning measures products of untransposed operands. It speaks for those, and for convolutions. */
static inline bool cln_is_tunable(const cln_job *job)
{
    return job->format && (!job->x_transposed || job->window_sides) && !job->w_transposed;
}

#endif

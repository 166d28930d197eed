/* What other calls take from level 3. */
#ifndef CLN_PLAN_H
#define CLN_PLAN_H

#include "kernels/dispatch.h"
#include "op/problem.h"

/* Checks the three pointers, and makes a plan without commands. */
clinear_status cln_plan_begin(clinear_context *context, const void *desc, clinear_plan **plan,
                              clinear_error *error);

/* Returns `status`, having freed the plan if that is a failure. */
clinear_status cln_plan_end(clinear_plan **plan, clinear_status status);

/* Makes a plan, enqueues it and frees it. */
clinear_status cln_run_once(clinear_context *context, const clinear_plan_desc *desc,
                            cln_names names, cl_command_queue queue, cl_event *event,
                            clinear_error *error);

clinear_status cln_plan_fused(clinear_context *context, const clinear_plan_desc *desc,
                              const cln_fused *fused, clinear_plan **plan, clinear_error *error);

/* `profile` is the context's, or less. */
clinear_status cln_plan_dispatch(clinear_context *context, const cln_profile *profile,
                                 const cln_dispatch *dispatch, clinear_plan **plan,
                                 clinear_error *error);

#endif

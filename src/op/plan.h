/* What level 2 takes from level 3. */
#ifndef CLN_PLAN_H
#define CLN_PLAN_H

#include "op/problem.h"

/* Makes a plan, enqueues it and frees it. */
clinear_status cln_run_once(clinear_context *context, const clinear_plan_desc *desc,
                            cln_names names, cl_command_queue queue, cl_event *event,
                            clinear_error *error);

#endif

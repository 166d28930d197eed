/* A task's cases on the device, where one kernel after another is checked and timed. */
#ifndef CLI_STAND_H
#define CLI_STAND_H

#include "cli/model/workload.h"

typedef struct cli_stand {
    clinear_context *context;
    const cli_task *task;
    cln_case cases[CLI_MOST_PARTS];
    size_t count;
} cli_stand;

/* CLINEAR_UNSUPPORTED if the device has no room. Close it even if this fails. */
clinear_status cli_stand_open(cli_stand *stand, clinear_context *context, const cli_task *task,
                              clinear_error *error);
void cli_stand_close(cli_stand *stand);

/* Whether the kernel can do all of the task. */
bool cli_suits(const cli_task *task, const cln_kernel *kernel, const cln_profile *profile);

/* Whether the failure concerns only one kernel or one task, and not the device. */
static inline bool cli_is_refusal(clinear_status status)
{
    return status == CLINEAR_UNSUPPORTED || status == CLINEAR_BUILD_FAILED;
}

/* A kernel that is wrong on its small case is refused. */
clinear_status cli_stand_load(cli_stand *stand, const cln_kernel *kernel, clinear_error *error);

/* Loads the kernel that the plug-in would use, or for `is_tuned` false the one that it would
 * without tuning. */
clinear_status cli_stand_load_usual(cli_stand *stand, bool is_tuned, cln_kernel *kernel,
                                    clinear_error *error);

/* Lists the programs that the kernel lacks, and runs nothing. */
void cli_stand_wish(cli_stand *stand, const cln_kernel *kernel, cln_wish **wishes);

/* As cln_case_check. */
clinear_status cli_stand_check(cli_stand *stand, bool adopts, bool *is_right, clinear_error *error);

/* The task's microseconds. Each case is run for about so long, and at least once. */
clinear_status cli_stand_time(cli_stand *stand, double seconds, cli_costs *us,
                              clinear_error *error);

/* ---- Whole workloads ------------------------------------------------------------------------- */

typedef struct cli_timing {
    cln_kernel kernel; /* without a strategy if the task cannot be done here */
    cli_costs us;
} cli_timing;

/* Builds side by side what the usual kernels need. */
void cli_build_usual(clinear_context *context, const cli_workload *workload);

clinear_status cli_time_usual(clinear_context *context, const cli_task *task, cli_timing *timing,
                              clinear_error *error);

/* Both, for all tasks. `timings` may be NULL. */
clinear_status cli_time_workload(clinear_context *context, const cli_workload *workload,
                                 cli_timing *timings, cli_costs *us, clinear_error *error);

#endif

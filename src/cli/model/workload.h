/* What the plug-in would launch for a model, sorted into tasks. A task is all the work that one
 * line of the tuning file decides. */
#ifndef CLI_WORKLOAD_H
#define CLI_WORKLOAD_H

#include "cases/case.h"
#include "cli/model/model.h"
#include "cli/print.h"

enum { CLI_BATCH_TOKENS = 512 /* llama.cpp's */, CLI_MOST_PARTS = 4, CLI_MOST_TASKS = 256 };

/* For one token, and for a prompt of CLI_BATCH_TOKENS. */
typedef struct cli_costs {
    double token, prompt;
} cli_costs;

typedef struct cli_part {
    cln_work work;
    cli_costs runs;
} cli_part;

typedef struct cli_task {
    cli_part parts[CLI_MOST_PARTS];
    size_t count;
} cli_task;

typedef struct cli_workload {
    cli_task tasks[CLI_MOST_TASKS];
    size_t count;
} cli_workload;

static inline const cln_job *cli_job_of(const cli_task *task)
{
    return &task->parts[0].work.job;
}

static inline double cli_runs_of(const cli_task *task)
{
    double runs = 0;
    for (size_t i = 0; i < task->count; i++)
        runs += task->parts[i].runs.token + task->parts[i].runs.prompt;
    return runs;
}

/* "Q4_K 1x4096x4096", after the operation or the form if that is no ordinary product. */
cli_text cli_job_name(const cln_job *job);

static inline cli_text cli_task_name(const cli_task *task)
{
    return cli_job_name(cli_job_of(task));
}

/* A job that has the numerics, the device's primitives, and the plug-in's scratch. */
clinear_status cli_first_job(clinear_context *context, clinear_numerics numerics, cln_job *job,
                             clinear_error *error);

/* Gives a job what cli_first_job gave to `like`. */
cln_job cli_job_like(cln_job job, const cln_job *like);

/* These fill a workload that begins as zeros. The first has a small product in each of the usual
 * fusions. The second has the model's work or, if that is NULL, the work that the arguments
 * name. */
void cli_add_fusions(cli_workload *workload, const cln_job *like, const cln_profile *profile);
clinear_status cli_list_work(cli_workload *workload, clinear_context *context,
                             clinear_numerics numerics, const cli_model *model,
                             const cli_arguments *arguments, clinear_error *error);

#endif

#include "cli/model/stand.h"

#include "cases/graph_cases.h"
#include "cases/vetting.h"
#include "cli/measure/timing.h"
#include "kernels/choice.h"
#include "op/product_case.h"

static bool is_product(const cli_stand *stand)
{
    return cli_job_of(stand->task)->does == CLN_PRODUCT;
}

clinear_status cli_stand_open(cli_stand *stand, clinear_context *context, const cli_task *task,
                              clinear_error *error)
{
    stand->context = context, stand->task = task;
    for (stand->count = 0; stand->count < task->count;) {
        cln_case *own = &stand->cases[stand->count];
        cln_case_begin(own, cln_venue_of(context), &task->parts[stand->count++].work);
        CLI_TRY((is_product(stand) ? cln_product_case_make : cln_graph_case_make)(own, error));
    }
    return CLINEAR_OK;
}

void cli_stand_close(cli_stand *stand)
{
    while (stand->count > 0)
        cln_case_close(&stand->cases[--stand->count]);
}

bool cli_suits(const cli_task *task, const cln_kernel *kernel, const cln_profile *profile)
{
    bool suits = cln_pays(kernel, cli_job_of(task));
    for (size_t i = 0; i < task->count; i++)
        suits = suits && !cln_kernel_objection(kernel, &task->parts[i].work.job, profile);
    return suits;
}

static clinear_status load_graph(cln_case *own, const cln_kernel *kernel, clinear_error *error)
{
    cln_verdict verdict;
    CLI_TRY(cln_vet_for_graph(&own->venue, kernel, &own->work.job, own->commands.wishes, &verdict,
                              error));
    if (verdict == CLN_WRONG)
        return CLN_UNSUPPORTED(error, "it is wrong on this driver");
    return cln_graph_case_launch(own, kernel, error);
}

clinear_status cli_stand_load(cli_stand *stand, const cln_kernel *kernel, clinear_error *error)
{
    for (cln_case *own = stand->cases; own < stand->cases + stand->count; own++)
        CLI_TRY(is_product(stand) ? cln_product_case_launch(own, stand->context, kernel, error)
                                  : load_graph(own, kernel, error));
    return CLINEAR_OK;
}

/* With the name that it may point to. */
typedef struct {
    cln_choice choice;
    char tuned[CLN_KERNEL_NAME_SIZE];
} offers;

static void begin_offers(offers *all, clinear_context *context, const cli_task *task, bool is_tuned)
{
    const cln_job *job = cli_job_of(task);
    all->choice =
        (cln_choice){job, &context->profile,
                     .tuned = is_tuned ? cln_preferences_find(&context->preferences, job,
                                                              &context->profile, all->tuned)
                                       : NULL};
}

static bool next_offer(offers *all, const cli_task *task, cln_kernel *kernel)
{
    while (cln_choice_next(&all->choice, kernel))
        if (cli_suits(task, kernel, all->choice.profile))
            return true;
    return false;
}

clinear_status cli_stand_load_usual(cli_stand *stand, bool is_tuned, cln_kernel *kernel,
                                    clinear_error *error)
{
    offers all;
    begin_offers(&all, stand->context, stand->task, is_tuned);
    clinear_status status = CLN_UNSUPPORTED(error, "no kernel suits it");
    while (cli_is_refusal(status) && next_offer(&all, stand->task, kernel))
        status = cli_stand_load(stand, kernel, error);
    return status;
}

void cli_stand_wish(cli_stand *stand, const cln_kernel *kernel, cln_wish **wishes)
{
    cln_programs *programs = &stand->context->programs;
    bool vets = programs->vets;
    programs->vets = false;
    for (size_t i = 0; i < stand->count; i++)
        stand->cases[i].commands.wishes = wishes;
    cli_stand_load(stand, kernel, &(clinear_error){0});
    for (size_t i = 0; i < stand->count; i++)
        stand->cases[i].commands.wishes = NULL;
    programs->vets = vets;
}

clinear_status cli_stand_check(cli_stand *stand, bool adopts, bool *is_right, clinear_error *error)
{
    *is_right = true;
    for (size_t i = 0; i < stand->count && *is_right; i++)
        CLI_TRY(cln_case_check(&stand->cases[i], adopts, is_right, error));
    return CLINEAR_OK;
}

/* ---- Timing ---------------------------------------------------------------------------------- */

static clinear_status start(void *data, uint64_t turn, clinear_error *error)
{
    (void)turn;
    const cln_case *own = data;
    return cli_driver(cln_commands_enqueue(&own->commands, cln_queue_of(own), 0, NULL, NULL),
                      "run a kernel", error);
}

static clinear_status finish(void *own, clinear_error *error)
{
    return cli_driver(clFinish(cln_queue_of(own)), "finish the work", error);
}

/* A proper timing takes some eight rounds. */
static clinear_status time_case(cln_case *own, double seconds, double *us, clinear_error *error)
{
    enum { ROUNDS = 8 };
    double begun = cln_seconds();
    CLI_TRY(start(own, 0, error));
    CLI_TRY(finish(own, error));
    *us = (cln_seconds() - begun) * 1e6;
    return *us * 1e-6 < seconds / 2
               ? cli_time_in_rounds(&(cli_timed){start, finish, own}, seconds / ROUNDS, us, error)
               : CLINEAR_OK;
}

clinear_status cli_stand_time(cli_stand *stand, double seconds, cli_costs *us, clinear_error *error)
{
    *us = (cli_costs){0};
    for (size_t i = 0; i < stand->count; i++) {
        const cli_costs *runs = &stand->task->parts[i].runs;
        double each;
        CLI_TRY(time_case(&stand->cases[i], seconds, &each, error));
        each /= stand->cases[i].share;
        us->token += runs->token * each, us->prompt += runs->prompt * each;
    }
    return CLINEAR_OK;
}

/* ---- Whole workloads ------------------------------------------------------------------------- */

void cli_build_usual(clinear_context *context, const cli_workload *workload)
{
    cln_wish *wishes = NULL;
    for (size_t i = 0; i < workload->count && cln_programs_at_once(&context->programs) > 1; i++) {
        const cli_task *task = &workload->tasks[i];
        cli_progress(i, workload->count, "preparing %s", cli_task_name(task).text);
        offers all;
        cln_kernel kernel;
        cli_stand stand = {.count = 0};
        begin_offers(&all, context, task, true);
        if (next_offer(&all, task, &kernel) &&
            cli_stand_open(&stand, context, task, &(clinear_error){0}) == CLINEAR_OK)
            cli_stand_wish(&stand, &kernel, &wishes);
        cli_stand_close(&stand);
    }
    cli_progress(0, 1, "building kernels");
    cln_programs_grant(&context->programs, wishes);
}

/* A first run may touch the memory for the first time. */
clinear_status cli_time_usual(clinear_context *context, const cli_task *task, cli_timing *timing,
                              clinear_error *error)
{
    const double seconds = 0.04;
    cli_stand stand;
    clinear_status status = cli_stand_open(&stand, context, task, error);
    if (status == CLINEAR_OK)
        status = cli_stand_load_usual(&stand, true, &timing->kernel, error);
    for (int run = 0; run < 2 && status == CLINEAR_OK; run++)
        status = cli_stand_time(&stand, run * seconds, &timing->us, error);
    cli_stand_close(&stand);
    if (!cli_is_refusal(status))
        return status;
    cli_report("warning: leaving out %s: %s", cli_task_name(task).text, error->message);
    *timing = (cli_timing){.kernel.strategy = NULL};
    return CLINEAR_OK;
}

clinear_status cli_time_workload(clinear_context *context, const cli_workload *workload,
                                 cli_timing *timings, cli_costs *us, clinear_error *error)
{
    *us = (cli_costs){0};
    cli_build_usual(context, workload);
    for (size_t i = 0; i < workload->count; i++) {
        cli_timing own;
        cli_progress(i, workload->count, "timing %s", cli_task_name(&workload->tasks[i]).text);
        CLI_TRY(cli_time_usual(context, &workload->tasks[i], &own, error));
        us->token += own.us.token, us->prompt += own.us.prompt;
        if (timings)
            timings[i] = own;
    }
    return CLINEAR_OK;
}

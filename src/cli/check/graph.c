/* The kernels of a graph, and the products that it fuses, each on the small cases that the library
 * gives it before its first use. */
#include "cases/usual.h"
#include "cases/vetting.h"
#include "cli/check/checkup.h"
#include "cli/model/stand.h"
#include "kernels/choice.h"
#include "kernels/rules.h"
#include "op/product_case.h"

#include <stdlib.h>

typedef struct {
    cli_checkup *state;
    cln_operation does;
    cln_job like;
} walk;

/* A program that is wrong has been counted by its warning. */
static void conclude(const walk *at, size_t proven, clinear_status status,
                     const clinear_error *error)
{
    cli_checkup *state = at->state;
    state->counts[CLI_RIGHT] += state->context->programs.proven - proven;
    if (status != CLINEAR_OK)
        cli_count(state,
                  status == CLINEAR_UNSUPPORTED    ? CLI_UNSUITED
                  : status == CLINEAR_BUILD_FAILED ? CLI_UNBUILT
                                                   : CLI_FAILED,
                  error->message);
    else if (*state->unbuilt.text)
        cli_count(state, CLI_UNBUILT, state->unbuilt.text);
}

/* Without a kernel, the one that the plug-in would use. */
static void check_job(const walk *at, const cln_job *job, const cln_kernel *kernel)
{
    const cln_venue venue = cln_venue_of(at->state->context);
    size_t proven = venue.programs->proven;
    cln_verdict verdict = CLN_RIGHT;
    clinear_error error;
    cln_kernel chosen;
    cli_begin_work(at->state, "%s %s", cli_job_name(job).text,
                   kernel ? kernel->strategy->name : "by default");
    clinear_status status = kernel ? cln_vet_for_graph(&venue, kernel, job, NULL, &verdict, &error)
                                   : cln_choose_sound(&venue, job, NULL, &chosen, &error);
    if (status == CLINEAR_OK && !kernel)
        status = cln_vet_for_graph(&venue, &chosen, job, NULL, &verdict, &error);
    if (status == CLINEAR_OK && verdict == CLN_UNTRIED)
        status = CLN_FAIL(&error, CLINEAR_BUILD_FAILED, "%s",
                          *at->state->unbuilt.text ? at->state->unbuilt.text : "it does not build");
    if (status == CLINEAR_OK && verdict == CLN_UNPROVABLE)
        status = CLN_UNSUPPORTED(&error, "no small case suits the device");
    conclude(at, proven, status, &error);
}

static bool next_job(const walk *at, size_t *index, cln_job *job, cln_formula *formula)
{
    do
        if (!cln_usual_job_at((*index)++, job, formula))
            return false;
    while (job->does != at->does ||
           (job->numerics && !at->state->context->device.properties.rounds_exactly));
    if (!job->numerics)
        *job = cli_job_like(*job, &at->like);
    if (job->of.raw_tokens)
        job->of.raw_tokens = cln_raw_tokens_for(job, job->m, &at->state->context->profile);
    return true;
}

/* False if no job suits it. */
static bool check_rule(const walk *at, const cln_rule *rule)
{
    const cln_kernel kernel = cln_kernel_of(rule);
    cln_formula formula;
    cln_job job;
    for (size_t i = 0; next_job(at, &i, &job, &formula);)
        if (job.m >= rule->least_m && (!rule->max_m || job.m <= rule->max_m) &&
            cln_pays(&kernel, &job) &&
            !cln_kernel_objection(&kernel, &job, &at->state->context->profile))
            return check_job(at, &job, &kernel), true;
    return false;
}

/* The defaults, and then one rule of each strategy, or with --all every rule. */
static void check_kernels(const walk *at)
{
    enum { MOST_STRATEGIES = 16 };
    cln_formula formula;
    cln_job job;
    for (size_t i = 0; next_job(at, &i, &job, &formula);)
        check_job(at, &job, NULL);

    const cln_strategy *checked[MOST_STRATEGIES] = {NULL};
    const cln_rule *rule;
    for (size_t i = 0; (rule = cln_rule_at(at->does, i)); i++) {
        const cln_strategy *strategy = cln_kernel_of(rule).strategy, **place = checked;
        while (*place && *place != strategy && place + 1 < checked + MOST_STRATEGIES)
            place++;
        if (rule->does == at->does && (*place != strategy || at->state->arguments->all) &&
            check_rule(at, rule))
            *place = strategy;
    }
}

static void check_fusions(const walk *at, const cli_workload *workload)
{
    clinear_context *context = at->state->context;
    for (const cli_task *task = workload->tasks; task < workload->tasks + workload->count; task++) {
        size_t proven = context->programs.proven;
        cli_begin_work(at->state, "fused %s by default", cli_job_name(cli_job_of(task)).text);
        cli_stand stand;
        cln_kernel kernel;
        clinear_error error;
        clinear_status status = cli_stand_open(&stand, context, task, &error);
        if (status == CLINEAR_OK)
            status = cli_stand_load_usual(&stand, true, &kernel, &error);
        cli_stand_close(&stand);
        conclude(at, proven, status, &error);
    }
}

clinear_status cli_check_operation(cli_checkup *state, cln_operation does, clinear_error *error)
{
    walk at = {state, .does = does};
    CLI_TRY(cli_first_job(state->context, CLINEAR_ROUNDED, &at.like, error));
    if (does == CLN_PRODUCT) {
        cli_workload *workload = calloc(1, sizeof *workload);
        if (!workload)
            return CLI_NO_MEMORY(error);
        cli_add_fusions(workload, &at.like, &state->context->profile);
        check_fusions(&at, workload);
        free(workload);
        return CLINEAR_OK;
    }
    check_kernels(&at);
    return CLINEAR_OK;
}

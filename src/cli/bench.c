/* clinear bench */
#include "cli/bench_report.h"
#include "cli/cli.h"
#include "cli/measure/cases.h"
#include "cli/measure/limits.h"
#include "cli/measure/timing.h"
#include "cli/measure/trial.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const cli_arguments *arguments;
    clinear_context *context;
    cli_limits limits;
    cli_result *results;
    size_t count, expected;
    clinear_error wrong; /* about the first wrong result */
} bench;

static size_t kernel_count(const cli_arguments *arguments)
{
    return arguments->kernel_count ? arguments->kernel_count : 1;
}

/* A model's layers all differ. Made-up matrices are copies of one. */
static clinear_status check_all(bench *run, cli_trial *trial, double *worst, clinear_error *error)
{
    const cli_matrices *matrices = trial->matrices;
    for (size_t i = 0; i < (matrices->random ? 1 : matrices->count); i++) {
        double wrongness;
        CLI_TRY(cli_trial_check(trial, i, &wrongness, error));
        *worst = fmax(*worst, wrongness);
        if (wrongness > CLI_TOLERANCE && run->wrong.status == CLINEAR_OK)
            cli_describe(&run->wrong, "%s gave a wrong result for %s: run 'clinear check'",
                         cli_trial_kernel(trial),
                         matrices->random ? matrices->type->name : matrices->at[i].name);
    }
    return CLINEAR_OK;
}

static clinear_status measure(bench *run, cli_trial *trial, const char *kernel, double reading_us,
                              size_t layers, clinear_error *error)
{
    const cli_matrices *matrices = trial->matrices;
    cli_progress(run->count, run->expected, "timing %s", matrices->type->name);
    CLI_TRY(cli_trial_plan(trial, kernel, run->arguments->numerics, error));
    cli_result *result = &run->results[run->count];
    *result = (cli_result){
        .type = matrices->type,
        .shape = {trial->m, matrices->n, matrices->k},
        .limit_us = cli_limit(&run->limits, matrices, reading_us, trial->m),
        .layers = layers,
    };
    snprintf(result->kernel, sizeof result->kernel, "%s", cli_trial_kernel(trial));
    CLI_TRY(check_all(run, trial, &result->error, error));
    CLI_TRY(cli_trial_time(trial, &result->us, error));
    if (!run->arguments->json && run->count == 0) {
        cli_progress_clear();
        cli_print_table_head(clinear_context_device(run->context), layers > 0);
    }
    if (!run->arguments->json)
        cli_print_table_row(result, kernel || run->arguments->verbose);
    run->count++;
    return CLINEAR_OK;
}

static clinear_status begin(bench *run, size_t expected, clinear_error *error)
{
    run->expected = expected;
    if (!(run->results = calloc(expected, sizeof *run->results)))
        return CLI_NO_MEMORY(error);
    CLI_TRY(cli_open_context(run->arguments, &run->context, error));
    cli_progress(0, expected, "measuring the device");
    return cli_limits_open(&run->limits, run->context, error);
}

static clinear_status conclude(const bench *run, const cli_model_result *model,
                               clinear_error *error)
{
    if (run->arguments->json)
        cli_print_results_json(clinear_context_device(run->context), run->results, run->count,
                               model);
    else
        cli_print_table_foot(model);
    *error = run->wrong;
    return error->status;
}

/* ---- Made-up weights ------------------------------------------------------------------------- */

static clinear_status measure_kernels(bench *run, const cli_matrices *matrices, uint64_t m,
                                      double reading_us, clinear_error *error)
{
    cli_trial trial;
    clinear_status status = cli_trial_open(&trial, run->context, matrices, m, error);
    for (size_t i = 0; i < kernel_count(run->arguments) && status == CLINEAR_OK; i++)
        status = measure(run, &trial, run->arguments->kernels[i], reading_us, 0, error);
    cli_trial_close(&trial);
    return status;
}

/* Cases that differ only in m share their matrices. */
static clinear_status measure_cases(bench *run, cli_matrices *matrices, clinear_error *error)
{
    CLI_TRY(begin(run, cli_case_count(run->arguments) * kernel_count(run->arguments), error));
    double reading_us = 0;
    cli_case next;
    for (size_t i = 0; cli_case_at(run->arguments, i, &next); i++) {
        const clinear_type_info *type = clinear_type_get(next.type);
        if (i == 0 || matrices->type->type != next.type || matrices->n != next.shape.n ||
            matrices->k != next.shape.k) {
            cli_progress(run->count, run->expected, "making %s weights", type->name);
            cli_matrices_free(matrices);
            CLI_TRY(cli_matrices_make(run->context, type, next.shape.n, next.shape.k,
                                      CLI_ROTATION_BYTES, matrices, error));
            CLI_TRY(cli_limits_time_reading(&run->limits, matrices, &reading_us, error));
        }
        CLI_TRY(measure_kernels(run, matrices, next.shape.m, reading_us, error));
    }
    return conclude(run, NULL, error);
}

/* ---- A model --------------------------------------------------------------------------------- */

typedef struct {
    cli_layers layers;
    cli_trial *decoding; /* one for each group */
} model_run;

/* One token takes one matrix from each tensor. A small model's groups each fit in a cache that the
 * whole model does not, so this is timed as a whole. */
static clinear_status start_token(void *data, uint64_t turn, clinear_error *error)
{
    const model_run *model = data;
    for (size_t g = 0; g < model->layers.group_count; g++) {
        const cli_group *group = &model->layers.groups[g];
        for (size_t i = 0; i < group->tensors; i++) {
            const clinear_plan *plan =
                model->decoding[g].plans[(turn * group->tensors + i) % group->matrices.count];
            CLI_TRY(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, error));
        }
    }
    return CLINEAR_OK;
}

static clinear_status wait_for_token(void *data, clinear_error *error)
{
    return cli_trial_wait(((model_run *)data)->decoding, error);
}

/* Adds the group's share of a prompt's time. */
static clinear_status measure_group(bench *run, const cli_group *group, cli_trial *decoding,
                                    double *prompt_us, clinear_error *error)
{
    const char *kernel = run->arguments->kernels[0];
    double reading_us;
    CLI_TRY(cli_limits_time_reading(&run->limits, &group->matrices, &reading_us, error));
    CLI_TRY(cli_trial_open(decoding, run->context, &group->matrices, 1, error));
    CLI_TRY(measure(run, decoding, kernel, reading_us, group->tensors, error));
    clinear_status status = CLINEAR_OK;
    if (!group->is_output) {
        cli_trial prompt;
        status = cli_trial_open(&prompt, run->context, &group->matrices, CLI_PROMPT_TOKENS, error);
        if (status == CLINEAR_OK)
            status = measure(run, &prompt, kernel, reading_us, group->tensors, error);
        cli_trial_close(&prompt);
    }
    *prompt_us += run->results[run->count - 1].us * (double)group->tensors;
    return status;
}

static clinear_status measure_model(bench *run, model_run *model, clinear_error *error)
{
    cli_layers *layers = &model->layers;
    CLI_TRY(cli_layers_open(run->arguments, layers, error));
    if (!(model->decoding = calloc(layers->group_count, sizeof *model->decoding)))
        return CLI_NO_MEMORY(error);
    CLI_TRY(begin(run, 2 * layers->group_count, error));
    CLI_TRY(cli_layers_load(layers, run->context, error));

    cli_model_result result = {.layers = layers};
    for (size_t g = 0; g < layers->group_count; g++)
        CLI_TRY(
            measure_group(run, &layers->groups[g], &model->decoding[g], &result.prompt_us, error));
    cli_progress(run->expected, run->expected, "timing whole tokens");
    CLI_TRY(cli_time(&(cli_timed){start_token, wait_for_token, model}, &result.decode_us, error));
    return conclude(run, &result, error);
}

clinear_status cli_bench(const cli_arguments *arguments, clinear_error *error)
{
    bench run = {.arguments = arguments};
    cli_matrices matrices = {0};
    model_run model = {0};
    clinear_status status = arguments->model ? measure_model(&run, &model, error)
                                             : measure_cases(&run, &matrices, error);

    for (size_t g = 0; model.decoding && g < model.layers.group_count; g++)
        cli_trial_close(&model.decoding[g]);
    free(model.decoding);
    cli_layers_close(&model.layers);
    cli_matrices_free(&matrices);
    cli_limits_close(&run.limits);
    clinear_close(run.context);
    free(run.results);
    return status;
}

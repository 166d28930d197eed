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
static clinear_status check_all(bench *state, cli_trial *trial, double *worst, clinear_error *error)
{
    const cli_matrices *matrices = trial->matrices;
    for (size_t i = 0; i < (matrices->random ? 1 : matrices->count); i++) {
        double wrongness;
        CLI_TRY(cli_trial_check(trial, i, &wrongness, error));
        *worst = fmax(*worst, wrongness);
        if (!cli_trial_accepts(trial, wrongness) && state->wrong.status == CLINEAR_OK)
            cli_describe(&state->wrong, "%s gave a wrong result for %s: run 'clinear check'",
                         cli_trial_kernel(trial),
                         matrices->random ? matrices->type->name : matrices->at[i].name);
    }
    return CLINEAR_OK;
}

static clinear_status measure(bench *state, cli_trial *trial, const char *kernel, double reading_us,
                              size_t layers, clinear_error *error)
{
    const cli_matrices *matrices = trial->matrices;
    cli_progress(state->count, state->expected, "timing %s", matrices->type->name);
    CLI_TRY(cli_trial_plan(trial, kernel, state->arguments->numerics, error));
    cli_result *result = &state->results[state->count];
    *result = (cli_result){
        .type = matrices->type,
        .shape = {trial->m, matrices->n, matrices->k},
        .limit_us = cli_limit(&state->limits, matrices, reading_us, trial->m),
        .layers = layers,
    };
    snprintf(result->kernel, sizeof result->kernel, "%s", cli_trial_kernel(trial));
    CLI_TRY(check_all(state, trial, &result->error, error));
    result->is_right = cli_trial_accepts(trial, result->error);
    CLI_TRY(cli_trial_time(trial, &result->us, error));
    if (!state->arguments->json && state->count == 0) {
        cli_progress_clear();
        cli_print_table_head(clinear_context_device(state->context), layers > 0);
    }
    if (!state->arguments->json)
        cli_print_table_row(result, kernel || state->arguments->verbose);
    state->count++;
    return CLINEAR_OK;
}

static clinear_status begin(bench *state, size_t expected, clinear_error *error)
{
    state->expected = expected;
    if (!(state->results = calloc(expected, sizeof *state->results)))
        return CLI_NO_MEMORY(error);
    CLI_TRY(cli_open_context(state->arguments, &state->context, error));
    cli_progress(0, expected, "measuring the device");
    return cli_limits_open(&state->limits, state->context, error);
}

static clinear_status conclude(const bench *state, const cli_model_result *model,
                               clinear_error *error)
{
    if (state->arguments->json)
        cli_print_results_json(clinear_context_device(state->context), state->results, state->count,
                               model);
    else
        cli_print_table_foot(model);
    *error = state->wrong;
    return error->status;
}

/* ---- Made-up weights ------------------------------------------------------------------------- */

static clinear_status measure_kernels(bench *state, const cli_matrices *matrices, uint64_t m,
                                      double reading_us, clinear_error *error)
{
    cli_trial trial;
    clinear_status status = cli_trial_open(&trial, state->context, matrices, m, error);
    for (size_t i = 0; i < kernel_count(state->arguments) && status == CLINEAR_OK; i++)
        status = measure(state, &trial, state->arguments->kernels[i], reading_us, 0, error);
    cli_trial_close(&trial);
    return status;
}

/* Cases that differ only in m share their matrices. */
static clinear_status measure_cases(bench *state, cli_matrices *matrices, clinear_error *error)
{
    CLI_TRY(begin(state, cli_case_count(state->arguments) * kernel_count(state->arguments), error));
    double reading_us = 0;
    cli_case next;
    for (size_t i = 0; cli_case_at(state->arguments, i, &next); i++) {
        const clinear_type_info *type = clinear_type_get(next.type);
        if (i == 0 || matrices->type->type != next.type || matrices->n != next.shape.n ||
            matrices->k != next.shape.k) {
            cli_progress(state->count, state->expected, "making %s weights", type->name);
            cli_matrices_free(matrices);
            CLI_TRY(cli_matrices_make(state->context, type, next.shape.n, next.shape.k,
                                      CLI_ROTATION_BYTES, matrices, error));
            CLI_TRY(cli_limits_time_reading(&state->limits, matrices, &reading_us, error));
        }
        CLI_TRY(measure_kernels(state, matrices, next.shape.m, reading_us, error));
    }
    return conclude(state, NULL, error);
}

/* ---- A model --------------------------------------------------------------------------------- */

typedef struct {
    cli_layers layers;
    cli_trial *decoding; /* one for each group */
} model_bench;

/* One token takes one matrix from each tensor. A small model's groups each fit in a cache that the
 * whole model does not, so this is timed as a whole. */
static clinear_status start_token(void *data, uint64_t turn, clinear_error *error)
{
    const model_bench *model = data;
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
    return cli_trial_wait(((model_bench *)data)->decoding, error);
}

/* Adds the group's share of a prompt's time. */
static clinear_status measure_group(bench *state, const cli_group *group, cli_trial *decoding,
                                    double *prompt_us, clinear_error *error)
{
    const char *kernel = state->arguments->kernels[0];
    double reading_us;
    CLI_TRY(cli_limits_time_reading(&state->limits, &group->matrices, &reading_us, error));
    CLI_TRY(cli_trial_open(decoding, state->context, &group->matrices, 1, error));
    CLI_TRY(measure(state, decoding, kernel, reading_us, group->tensors, error));
    clinear_status status = CLINEAR_OK;
    if (!group->is_output) {
        cli_trial prompt;
        status =
            cli_trial_open(&prompt, state->context, &group->matrices, CLI_PROMPT_TOKENS, error);
        if (status == CLINEAR_OK)
            status = measure(state, &prompt, kernel, reading_us, group->tensors, error);
        cli_trial_close(&prompt);
    }
    *prompt_us += state->results[state->count - 1].us * (double)group->tensors;
    return status;
}

static clinear_status measure_model(bench *state, model_bench *model, clinear_error *error)
{
    cli_layers *layers = &model->layers;
    CLI_TRY(cli_layers_open(state->arguments, layers, error));
    if (!(model->decoding = calloc(layers->group_count, sizeof *model->decoding)))
        return CLI_NO_MEMORY(error);
    CLI_TRY(begin(state, 2 * layers->group_count, error));
    CLI_TRY(cli_layers_load(layers, state->context, error));

    cli_model_result result = {.layers = layers};
    for (size_t g = 0; g < layers->group_count; g++)
        CLI_TRY(measure_group(state, &layers->groups[g], &model->decoding[g], &result.prompt_us,
                              error));
    cli_progress(state->expected, state->expected, "timing whole tokens");
    CLI_TRY(cli_time(&(cli_timed){start_token, wait_for_token, model}, &result.decode_us, error));
    return conclude(state, &result, error);
}

clinear_status cli_bench(const cli_arguments *arguments, clinear_error *error)
{
    bench state = {.arguments = arguments};
    cli_matrices matrices = {0};
    model_bench model = {0};
    clinear_status status = arguments->model ? measure_model(&state, &model, error)
                                             : measure_cases(&state, &matrices, error);

    for (size_t g = 0; model.decoding && g < model.layers.group_count; g++)
        cli_trial_close(&model.decoding[g]);
    free(model.decoding);
    cli_layers_close(&model.layers);
    cli_matrices_free(&matrices);
    cli_limits_close(&state.limits);
    clinear_close(state.context);
    free(state.results);
    return status;
}

/* Products through the library's own interface, against their CPU twins. */
#include "cli/check/checkup.h"
#include "cli/measure/trial.h"
#include "device/verdicts.h"
#include "op/context.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Just past a whole number of every kernel's tiles, and long enough for every loop to turn. */
enum { MANY_ROWS = 131, COLUMNS = 133, DEPTH = 4608, SMALL_BUFFER_ROWS = 35 };

static void bar_kernel(cli_checkup *state, const cli_trial *trial)
{
    cln_programs *programs = &state->context->programs;
    const cln_job job = {CLN_PRODUCT, cln_format_of(trial->matrices->type->type),
                         .numerics = cln_numerics_get(trial->numerics)};
    cln_kernel kernel;
    if (cln_kernel_parse(cli_trial_kernel(trial), &kernel, NULL) != CLINEAR_OK)
        return;
    state->barred = cln_title_of(&kernel, &job);
    const cln_bar bar = cln_bar_for(programs, state->barred.text);
    cln_set_bar(&bar, state->barred.text, CLN_GIVES_WRONG_RESULTS);
    cln_programs_forget_verdicts(programs);
}

static cli_outcome judge(cli_checkup *state, cli_trial *trial, clinear_error *error)
{
    double wrongness = 0;
    if (cli_trial_check(trial, 0, &wrongness, error) != CLINEAR_OK)
        return CLI_FAILED;
    if (cli_trial_accepts(trial, wrongness)) {
        double *worst = trial->numerics == CLINEAR_ROUNDED ? &state->worst_rounded : &state->worst;
        *worst = fmax(*worst, wrongness);
        return CLI_RIGHT;
    }
    if (wrongness >= CLI_WHOLLY_WRONG)
        cli_describe(error, "%s has outputs that are missing, or differ from the twin's",
                     cli_trial_kernel(trial));
    else
        cli_describe(error, "%s is off by %.1e of sum|x*w|", cli_trial_kernel(trial), wrongness);
    bar_kernel(state, trial);
    return CLI_WRONG;
}

/* A forced kernel that does not suit the device, or does not build, is one that clinear would pass
 * over, and a device may lack exact numerics. Anything else that fails is a fault. */
static cli_outcome try_kernel(cli_checkup *state, cli_trial *trial, const char *kernel,
                              clinear_numerics numerics, clinear_error *error)
{
    cli_begin_work(state, "%s %s %" PRIu64 "x%" PRIu64 "x%" PRIu64 " %s",
                   trial->matrices->type->name, cln_numerics_get(numerics)->name, trial->m,
                   trial->matrices->n, trial->matrices->k, kernel ? kernel : "by default");
    clinear_status status = cli_trial_plan(trial, kernel, numerics, error);
    if (status == CLINEAR_BUILD_FAILED)
        return state->unserved += !kernel, CLI_UNBUILT;
    if (status != CLINEAR_OK)
        return (kernel || numerics == CLINEAR_EXACT) && status == CLINEAR_UNSUPPORTED ? CLI_UNSUITED
                                                                                      : CLI_FAILED;
    if (*state->unbuilt.text)
        cli_count(state, CLI_UNBUILT, state->unbuilt.text);
    return judge(state, trial, error);
}

/* What takes a wrong default's place is checked too. */
static void check_default(cli_checkup *state, cli_trial *trial, clinear_numerics numerics)
{
    enum { MOST_SUCCESSORS = 8 };
    cli_outcome outcome = CLI_WRONG;
    for (int i = 0; outcome == CLI_WRONG && i <= MOST_SUCCESSORS; i++) {
        clinear_error error;
        outcome = try_kernel(state, trial, NULL, numerics, &error);
        cli_count(state, outcome, error.message);
    }
}

static bool is_listed_before(const char *(*kernel_at)(size_t), size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(kernel_at(i), kernel_at(index)) == 0)
            return true;
    return false;
}

/* A kernel that fast numerics refuse may be one that rounds. */
static void check_list(cli_checkup *state, cli_trial *trial, const char *(*kernel_at)(size_t),
                       bool exact_too)
{
    for (size_t i = 0; kernel_at(i); i++) {
        if (is_listed_before(kernel_at, i))
            continue;
        clinear_error error;
        cli_outcome fast = try_kernel(state, trial, kernel_at(i), CLINEAR_FAST, &error);
        if (fast != CLI_UNSUITED)
            cli_count(state, fast, error.message);
        if (fast == CLI_UNSUITED || exact_too)
            cli_count(state,
                      try_kernel(state, trial, kernel_at(i),
                                 fast == CLI_UNSUITED ? CLINEAR_ROUNDED : CLINEAR_EXACT, &error),
                      error.message);
    }
}

/* Building takes the time. So the quick check runs each decoder in two kernels, and each strategy
 * with one decoder. */
static void check_kernels(cli_checkup *state, cli_trial *one_row, cli_trial *many_rows)
{
    bool all = state->arguments->all;
    check_default(state, one_row, CLINEAR_FAST);
    check_default(state, many_rows, CLINEAR_EXACT);
    if (state->primitives.has_own) {
        check_default(state, one_row, CLINEAR_ROUNDED);
        check_default(state, many_rows, CLINEAR_ROUNDED);
    }
    if (all || one_row->matrices->type->type == CLINEAR_Q8_0)
        check_list(state, many_rows, clinear_strategy_at, all);
    if (all)
        check_list(state, many_rows, clinear_kernel_at, true);
}

clinear_status cli_check_format(cli_checkup *state, const clinear_type_info *type,
                                clinear_error *error)
{
    /* An odd number of Q8_0 blocks leaves every other row off a word boundary. */
    uint64_t k = DEPTH + (type->type == CLINEAR_Q8_0 ? type->block_values : 0);
    bool roomy = clinear_context_device(state->context)->max_allocation_bytes >=
                 MANY_ROWS * k * sizeof(float);
    cli_matrices matrices;
    cli_trial one_row = {0}, many_rows = {0};
    clinear_status status =
        cli_matrices_make(state->context, type, COLUMNS, k, CLI_ONE_COPY, &matrices, error);
    if (status == CLINEAR_OK)
        status = cli_trial_open(&one_row, state->context, &matrices, 1, error);
    if (status == CLINEAR_OK)
        status = cli_trial_open(&many_rows, state->context, &matrices,
                                roomy ? MANY_ROWS : SMALL_BUFFER_ROWS, error);
    if (status == CLINEAR_OK)
        check_kernels(state, &one_row, &many_rows);
    cli_trial_close(&one_row);
    cli_trial_close(&many_rows);
    cli_matrices_free(&matrices);
    return status;
}

/* clinear check */
#include "cli/cli.h"
#include "cli/measure/timing.h"
#include "cli/measure/trial.h"

#include <inttypes.h>
#include <string.h>

/* Just past a whole number of every kernel's tiles, and long enough for every loop to turn. */
enum { MANY_ROWS = 131, COLUMNS = 133, DEPTH = 4608, SMALL_BUFFER_ROWS = 35, MAX_LINES = 40 };

typedef struct {
    const cli_arguments *arguments;
    clinear_context *context;
    size_t types_done, type_count;
    size_t right, wrong, unsuited, unbuilt;
    double worst;
} checkup;

static void report(const checkup *run, const cli_trial *trial, const char *verdict,
                   const char *kernel, const char *detail)
{
    cli_progress_clear();
    if (run->wrong + run->unbuilt <= MAX_LINES)
        printf("%-10s%s %s %" PRIu64 "x%" PRIu64 "x%" PRIu64 " %s: %s\n", verdict,
               trial->matrices->type->name, trial->numerics == CLINEAR_EXACT ? "exact" : "fast",
               trial->m, trial->matrices->n, trial->matrices->k, kernel, cli_safe(detail).text);
    fflush(stdout);
}

/* A forced kernel that does not suit the device, or does not build, is one that clinear would pass
 * over. Anything else that fails is a fault. */
static void check_kernel(checkup *run, cli_trial *trial, const char *kernel,
                         clinear_numerics numerics)
{
    const char *label = kernel ? kernel : "default kernel";
    cli_progress(run->types_done, run->type_count, "%s %.*s", trial->matrices->type->name,
                 (int)strcspn(label, ":"), label);
    clinear_error error;
    double wrongness = 0;
    clinear_status status = cli_trial_plan(trial, kernel, numerics, &error);
    if (status == CLINEAR_OK) {
        label = cli_trial_kernel(trial);
        status = cli_trial_check(trial, 0, &wrongness, &error);
    }
    if (status == CLINEAR_OK && wrongness >= CLI_WHOLLY_WRONG)
        status = CLI_FAIL(&error, "outputs are missing, or differ from the twin's");
    else if (status == CLINEAR_OK && wrongness > CLI_TOLERANCE)
        status = CLI_FAIL(&error, "off by %.1e of sum|x*w|", wrongness);

    if (status == CLINEAR_OK) {
        run->right++;
        run->worst = wrongness > run->worst ? wrongness : run->worst;
    } else if (kernel && status == CLINEAR_UNSUPPORTED) {
        run->unsuited++;
    } else if (kernel && status == CLINEAR_BUILD_FAILED) {
        run->unbuilt++;
        report(run, trial, "not built", label, error.message);
    } else {
        run->wrong++;
        report(run, trial, "WRONG", label, error.message);
    }
}

static void check_list(checkup *run, cli_trial *trial, const char *(*kernel_at)(size_t),
                       bool exact_too)
{
    for (size_t i = 0; kernel_at(i); i++) {
        check_kernel(run, trial, kernel_at(i), CLINEAR_FAST);
        if (exact_too)
            check_kernel(run, trial, kernel_at(i), CLINEAR_EXACT);
    }
}

/* Building takes the time. So the quick check runs each decoder in two kernels, and each strategy
 * with one decoder. */
static void check_kernels(checkup *run, cli_trial *one_row, cli_trial *many_rows)
{
    bool all = run->arguments->all;
    check_kernel(run, one_row, NULL, CLINEAR_FAST);
    check_kernel(run, many_rows, NULL, CLINEAR_EXACT);
    if (all || one_row->matrices->type->type == CLINEAR_Q8_0)
        check_list(run, many_rows, clinear_strategy_at, all);
    if (all)
        check_list(run, many_rows, clinear_kernel_at, true);
}

static clinear_status check_type(checkup *run, const clinear_type_info *type, clinear_error *error)
{
    /* An odd number of Q8_0 blocks leaves every other row off a word boundary. */
    uint64_t k = DEPTH + (type->type == CLINEAR_Q8_0 ? type->block_values : 0);
    bool roomy =
        clinear_context_device(run->context)->max_allocation_bytes >= MANY_ROWS * k * sizeof(float);
    cli_matrices matrices;
    cli_trial one_row = {0}, many_rows = {0};
    clinear_status status =
        cli_matrices_make(run->context, type, COLUMNS, k, CLI_ONE_COPY, &matrices, error);
    if (status == CLINEAR_OK)
        status = cli_trial_open(&one_row, run->context, &matrices, 1, error);
    if (status == CLINEAR_OK)
        status = cli_trial_open(&many_rows, run->context, &matrices,
                                roomy ? MANY_ROWS : SMALL_BUFFER_ROWS, error);
    if (status == CLINEAR_OK)
        check_kernels(run, &one_row, &many_rows);
    cli_trial_close(&one_row);
    cli_trial_close(&many_rows);
    cli_matrices_free(&matrices);
    run->types_done++;
    return status;
}

static void print_device(const checkup *run)
{
    const clinear_device_info *device = clinear_context_device(run->context);
    printf("clinear   %s, check%s\ndevice    %s (%s)\nplatform  %s, %s\ndriver    %s\n",
           clinear_version(), run->arguments->all ? " --all" : "", device->name, device->vendor,
           device->platform, device->version, device->driver);
    printf(
        "limits    %" PRIu32 " compute units, groups of %" PRIu64 ", %s local, buffers of %s\n\n",
        device->compute_units, device->max_group_size, cli_bytes(device->local_memory_bytes).text,
        cli_bytes(device->max_allocation_bytes).text);
    fflush(stdout);
}

static clinear_status check_types(checkup *run, clinear_error *error)
{
    double start = cli_seconds();
    const clinear_type_info *type;
    print_device(run);
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        run->type_count += cli_wants_type(run->arguments, type);
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        if (cli_wants_type(run->arguments, type))
            CLI_TRY(check_type(run, type, error));

    cli_progress_clear();
    printf("checked   %zu formats in %.0f s: %zu right, %zu wrong, %zu not built, %zu not "
           "applicable\n",
           run->type_count, cli_seconds() - start, run->right, run->wrong, run->unbuilt,
           run->unsuited);
    printf("error     at most %.1e of sum|x*w| in those that are right\n", run->worst);
    printf("verdict   %s\n", run->wrong ? "FAIL" : "PASS");
    if (run->wrong)
        return CLI_FAIL(error, "this device or its driver gives wrong results: please put the "
                               "report above in a bug report");
    return CLINEAR_OK;
}

clinear_status cli_check(const cli_arguments *arguments, clinear_error *error)
{
    checkup run = {.arguments = arguments};
    /* It is the driver's compiler that is on trial, not a binary from another day. */
    CLI_TRY(cli_open_context_with(arguments, CLINEAR_NO_PROGRAM_CACHE, &run.context, error));
    clinear_status status = check_types(&run, error);
    clinear_close(run.context);
    return status;
}

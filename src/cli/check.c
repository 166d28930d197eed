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
    bool rounds; /* with an instruction of the device's own */
    size_t types_done, type_count;
    size_t right, wrong, unsuited, unbuilt;
    size_t unserved,
        failed; /* products for which no kernel builds, and those that end in an error */
    double worst, worst_rounded;
    cli_text passed_over; /* the library's warning about a kernel, during this case */
} checkup;

static void note_warning(void *data, clinear_log_level level, const char *line)
{
    checkup *state = data;
    if (level == CLINEAR_LOG_WARNING && strncmp(line, "passing over", strlen("passing over")) == 0)
        state->passed_over = cli_safe(line);
    cli_log((void *)state->arguments, level, line);
}

static void report(const checkup *state, const cli_trial *trial, const char *verdict,
                   const char *kernel, const char *detail)
{
    cli_progress_clear();
    if (state->wrong + state->unbuilt + state->failed <= MAX_LINES)
        printf("%-10s%s %s %" PRIu64 "x%" PRIu64 "x%" PRIu64 " %s: %s\n", verdict,
               trial->matrices->type->name,
               trial->numerics == CLINEAR_EXACT     ? "exact"
               : trial->numerics == CLINEAR_ROUNDED ? "rounded"
                                                    : "fast",
               trial->m, trial->matrices->n, trial->matrices->k, kernel, cli_safe(detail).text);
    fflush(stdout);
}

/* A forced kernel that does not suit the device, or does not build, is one that clinear would pass
 * over, and a device may lack exact numerics. Anything else that fails is a fault. */
static void check_kernel(checkup *state, cli_trial *trial, const char *kernel,
                         clinear_numerics numerics)
{
    const char *label = kernel ? kernel : "default kernel";
    cli_progress(state->types_done, state->type_count, "%s %.*s", trial->matrices->type->name,
                 (int)strcspn(label, ":"), label);
    clinear_error error;
    double wrongness = 0;
    *state->passed_over.text = '\0';
    clinear_status status = cli_trial_plan(trial, kernel, numerics, &error);
    if (status == CLINEAR_OK && *state->passed_over.text) {
        state->unbuilt++;
        report(state, trial, "not built", label, state->passed_over.text);
    }
    if (status == CLINEAR_OK) {
        label = cli_trial_kernel(trial);
        status = cli_trial_check(trial, 0, &wrongness, &error);
    }
    bool ran = status == CLINEAR_OK;
    if (status == CLINEAR_OK && wrongness >= CLI_WHOLLY_WRONG)
        status = CLI_FAIL(&error, "outputs are missing, or differ from the twin's");
    else if (status == CLINEAR_OK && !cli_trial_accepts(trial, wrongness))
        status = CLI_FAIL(&error, "off by %.1e of sum|x*w|", wrongness);

    if (status == CLINEAR_OK) {
        state->right++;
        double *worst = numerics == CLINEAR_ROUNDED ? &state->worst_rounded : &state->worst;
        *worst = wrongness > *worst ? wrongness : *worst;
    } else if ((kernel || numerics == CLINEAR_EXACT) && status == CLINEAR_UNSUPPORTED) {
        state->unsuited++;
    } else if (status == CLINEAR_BUILD_FAILED) {
        state->unbuilt++;
        state->unserved += !kernel;
        report(state, trial, "not built", label, error.message);
    } else {
        ++*(ran ? &state->wrong : &state->failed);
        report(state, trial, ran ? "WRONG" : "FAILED", label, error.message);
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
static void check_list(checkup *state, cli_trial *trial, const char *(*kernel_at)(size_t),
                       bool exact_too)
{
    for (size_t i = 0; kernel_at(i); i++) {
        if (is_listed_before(kernel_at, i))
            continue;
        size_t unsuited = state->unsuited;
        check_kernel(state, trial, kernel_at(i), CLINEAR_FAST);
        if (state->unsuited > unsuited) {
            state->unsuited--;
            check_kernel(state, trial, kernel_at(i), CLINEAR_ROUNDED);
        } else if (exact_too)
            check_kernel(state, trial, kernel_at(i), CLINEAR_EXACT);
    }
}

/* Building takes the time. So the quick check runs each decoder in two kernels, and each strategy
 * with one decoder. */
static void check_kernels(checkup *state, cli_trial *one_row, cli_trial *many_rows)
{
    bool all = state->arguments->all;
    check_kernel(state, one_row, NULL, CLINEAR_FAST);
    check_kernel(state, many_rows, NULL, CLINEAR_EXACT);
    if (state->rounds) {
        check_kernel(state, one_row, NULL, CLINEAR_ROUNDED);
        check_kernel(state, many_rows, NULL, CLINEAR_ROUNDED);
    }
    if (all || one_row->matrices->type->type == CLINEAR_Q8_0)
        check_list(state, many_rows, clinear_strategy_at, all);
    if (all)
        check_list(state, many_rows, clinear_kernel_at, true);
}

static clinear_status check_type(checkup *state, const clinear_type_info *type,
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
    state->types_done++;
    return status;
}

static clinear_status print_device(checkup *state, clinear_error *error)
{
    const clinear_device_info *device = clinear_context_device(state->context);
    printf("clinear   %s, check%s\ndevice    %s (%s)\nplatform  %s, %s\ndriver    %s\n",
           clinear_version(), state->arguments->all ? " --all" : "", device->name, device->vendor,
           device->platform, device->version, device->driver);
    printf("limits    %" PRIu32 " compute units, groups of %" PRIu64 ", %s local, buffers of %s\n",
           device->compute_units, device->max_group_size,
           cli_bytes(device->local_memory_bytes).text,
           cli_bytes(device->max_allocation_bytes).text);
    fflush(stdout);
    cli_primitives primitives;
    CLI_TRY(cli_primitives_of(state->context, &primitives, error));
    state->rounds = primitives.has_own;
    printf("rounding  %s\n\n", primitives.text);
    fflush(stdout);
    return CLINEAR_OK;
}

static clinear_status check_types(checkup *state, clinear_error *error)
{
    double start = cli_seconds();
    const clinear_type_info *type;
    CLI_TRY(print_device(state, error));
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        state->type_count += cli_wants_type(state->arguments, type);
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        if (cli_wants_type(state->arguments, type))
            CLI_TRY(check_type(state, type, error));

    cli_progress_clear();
    printf("checked   %zu formats in %.0f s: %zu right, %zu wrong, %zu not built, %zu not "
           "applicable\n",
           state->type_count, cli_seconds() - start, state->right, state->wrong, state->unbuilt,
           state->unsuited);
    printf("error     at most %.1e of sum|x*w| in those that are right, and %.1e where rounded\n",
           state->worst, state->worst_rounded);
    const char *fault = state->wrong ? "this device or its driver gives wrong results"
                        : state->unserved
                            ? "the driver's compiler builds no kernel for some products"
                        : state->failed ? "the driver failed to run some products"
                                        : NULL;
    printf("verdict   %s\n", fault ? "FAIL" : "PASS");
    if (fault)
        return CLI_FAIL(error, "%s: please put the report above in a bug report", fault);
    return CLINEAR_OK;
}

clinear_status cli_check(const cli_arguments *arguments, clinear_error *error)
{
    checkup state = {.arguments = arguments};
    /* It is the driver's compiler that is on trial, not a binary from another day. */
    const clinear_options options = {.size = sizeof options,
                                     .device = arguments->device,
                                     .log = note_warning,
                                     .log_data = &state,
                                     .flags = CLINEAR_NO_PROGRAM_CACHE};
    CLI_TRY(clinear_open(&options, &state.context, error));
    clinear_status status = check_types(&state, error);
    clinear_close(state.context);
    return status;
}

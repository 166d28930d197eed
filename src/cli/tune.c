/* clinear tune */
#include "cli/cli.h"
#include "cli/measure/cases.h"
#include "cli/measure/layers.h"
#include "cli/measure/timing.h"
#include "cli/measure/trial.h"
#include "cli/search.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <string.h>

enum { DEFAULT_SECONDS = 60, LEAST_SECONDS_EACH = 10, REMATCHES = 3 };

/* A challenger is taken to hang after so many seconds, and so many runs of the champion. Timing
 * takes eight runs. */
enum { PATIENT_SECONDS = 20, PATIENT_RUNS = 2000 };

/* A challenger must be this much faster, in every rematch. */
static const double least_gain = 1.03;

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

typedef struct {
    const cli_arguments *arguments;
    cli_layers layers; /* empty without a model */
    clinear_context *context;
    clinear_context *untuned; /* on the same queue, to name the default kernel */
    double start, end;
    size_t kept;
} tuner;

typedef struct {
    char kernel[CLI_KERNEL_SIZE];
    double us, gain; /* the gain is over the kernel that it began with */
    size_t tried;
} champion;

static bool has_time(double end)
{
    return !interrupted && cli_seconds() < end;
}

/* Infinite for a kernel that is refused, does not build or is wrong. */
static clinear_status time_kernel(cli_trial *trial, const char *kernel, double *us,
                                  clinear_error *error)
{
    *us = INFINITY;
    if (cli_trial_plan(trial, kernel, trial->numerics, error) != CLINEAR_OK)
        return CLINEAR_OK;
    double wrongness;
    CLI_TRY(cli_trial_check(trial, 0, &wrongness, error));
    if (cli_trial_accepts(trial, wrongness))
        return cli_trial_time(trial, us, error);
    cli_report("warning: rejected %s: it gives wrong results for %s", kernel,
               trial->matrices->type->name);
    return CLINEAR_OK;
}

/* The two take turns, so that a change in the machine's load hits both. */
static clinear_status challenge(cli_trial *trial, champion *best, const char *kernel,
                                clinear_error *error)
{
    double us, gain = INFINITY;
    CLI_TRY(time_kernel(trial, kernel, &us, error));
    best->tried += isfinite(us) != 0;
    for (int match = 0; match < REMATCHES && isfinite(best->us) && us * least_gain < best->us;
         match++) {
        CLI_TRY(time_kernel(trial, best->kernel, &best->us, error));
        CLI_TRY(time_kernel(trial, kernel, &us, error));
        gain = fmin(gain, best->us / us);
    }
    if (us * least_gain < best->us) {
        snprintf(best->kernel, sizeof best->kernel, "%s", kernel);
        best->us = us;
        best->gain *= gain;
    }
    return CLINEAR_OK;
}

static void print_outcome(const cli_trial *trial, const champion *best)
{
    cli_progress_clear();
    printf("%s %" PRIu64 "x%" PRIu64 "x%" PRIu64 ": %.1f us, %zu others tried; ",
           trial->matrices->type->name, trial->m, trial->matrices->n, trial->matrices->k, best->us,
           best->tried);
    if (best->gain == 1)
        puts(best->tried ? "none is clearly faster" : "there was no time to search");
    else if (isfinite(best->gain))
        printf("%.0f%% faster with %s\n", 100 * (best->gain - 1), best->kernel);
    else
        printf("right with %s\n", best->kernel);
    fflush(stdout);
}

static clinear_status name_choice(cli_trial *trial, clinear_context *chooser,
                                  char kernel[CLI_KERNEL_SIZE], clinear_error *error)
{
    clinear_context *own = trial->context;
    trial->context = chooser;
    clinear_status status = cli_trial_plan(trial, NULL, trial->numerics, error);
    trial->context = own;
    if (status == CLINEAR_OK)
        snprintf(kernel, CLI_KERNEL_SIZE, "%s", cli_trial_kernel(trial));
    return status;
}

/* Each gain is written at once, so that nothing is lost however the command ends. */
static clinear_status try_kernel(const tuner *tuning, cli_trial *trial, champion *best,
                                 const char *kernel, clinear_error *error)
{
    cli_progress((uint64_t)(cli_seconds() - tuning->start),
                 (uint64_t)ceil(tuning->end - tuning->start), "%s %s", trial->matrices->type->name,
                 kernel);
    trial->patience =
        isfinite(best->us) ? PATIENT_SECONDS + (unsigned)(best->us * 1e-6 * PATIENT_RUNS) : 0;
    CLI_TRY(challenge(trial, best, kernel, error));
    return strcmp(best->kernel, kernel) == 0 ? clinear_plan_prefer(trial->plans[0], error)
                                             : CLINEAR_OK;
}

/* The default always gets its turn, since what an earlier search kept may have been a fluke. */
static clinear_status search(tuner *tuning, cli_trial *trial, double end, clinear_error *error)
{
    trial->numerics = tuning->arguments->numerics;
    champion best = {.gain = 1};
    char usual[CLI_KERNEL_SIZE];
    CLI_TRY(name_choice(trial, tuning->untuned, usual, error));
    CLI_TRY(name_choice(trial, tuning->context, best.kernel, error));
    CLI_TRY(time_kernel(trial, best.kernel, &best.us, error));
    if (strcmp(usual, best.kernel) != 0)
        CLI_TRY(try_kernel(tuning, trial, &best, usual, error));

    cli_search candidates = {.count = 0};
    for (const char *kernel; has_time(end) && (kernel = cli_search_next(&candidates, best.kernel));)
        CLI_TRY(try_kernel(tuning, trial, &best, kernel, error));
    tuning->kept += best.gain > 1;
    print_outcome(trial, &best);
    return CLINEAR_OK;
}

static clinear_status tune_case(tuner *tuning, const cli_case *wanted, double end,
                                clinear_error *error)
{
    cli_matrices matrices;
    cli_trial trial = {0};
    clinear_status status =
        cli_matrices_make(tuning->context, clinear_type_get(wanted->type), wanted->shape.n,
                          wanted->shape.k, CLI_ROTATION_BYTES, &matrices, error);
    if (status == CLINEAR_OK)
        status = cli_trial_open(&trial, tuning->context, &matrices, wanted->shape.m, error);
    if (status == CLINEAR_OK)
        status = search(tuning, &trial, end, error);
    cli_trial_close(&trial);
    cli_matrices_free(&matrices);
    return status;
}

/* A model's cases are decoding, for every group, and then a prompt. False for one to skip. */
static bool case_at(const tuner *tuning, size_t index, cli_case *found)
{
    size_t groups = tuning->layers.group_count;
    if (groups == 0)
        return cli_case_at(tuning->arguments, index, found);
    const cli_group *group = &tuning->layers.groups[index % groups];
    *found =
        (cli_case){group->matrices.type->type,
                   {index < groups ? 1 : CLI_PROMPT_TOKENS, group->matrices.n, group->matrices.k}};
    return index < groups || !group->is_output;
}

static clinear_status tune_all(tuner *tuning, clinear_error *error)
{
    if (tuning->arguments->model)
        CLI_TRY(cli_layers_open(tuning->arguments, &tuning->layers, error));
    CLI_TRY(cli_open_context(tuning->arguments, &tuning->context, error));
    const clinear_options untuned = {.size = sizeof untuned,
                                     .queue = clinear_context_queue(tuning->context),
                                     .flags = CLINEAR_NO_TUNING};
    CLI_TRY(clinear_open(&untuned, &tuning->untuned, error));
    printf("Tuning %s for %.0f s.\n", clinear_context_device(tuning->context)->name,
           tuning->end - tuning->start);
    fflush(stdout);

    size_t count = tuning->arguments->model ? 2 * tuning->layers.group_count
                                            : cli_case_count(tuning->arguments),
           done = 0;
    for (cli_case next; done < count && has_time(tuning->end); done++) {
        double now = cli_seconds(),
               share = fmax((tuning->end - now) / (double)(count - done), LEAST_SECONDS_EACH);
        if (case_at(tuning, done, &next))
            CLI_TRY(tune_case(tuning, &next, fmin(now + share, tuning->end), error));
    }
    cli_progress_clear();
    printf("Shapes with a better kernel, kept for later runs: %zu.\n", tuning->kept);
    if (done < count)
        printf("Shapes not reached: %zu. Give more --seconds.\n", count - done);
    return interrupted ? CLI_FAIL(error, "interrupted; what was found so far is kept") : CLINEAR_OK;
}

clinear_status cli_tune(const cli_arguments *arguments, clinear_error *error)
{
    /* A second Ctrl-C ends the program at once. */
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = note_interrupt,
                                  .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
              NULL);
    tuner tuning = {.arguments = arguments, .start = cli_seconds()};
    tuning.end = tuning.start + (arguments->seconds > 0 ? arguments->seconds : DEFAULT_SECONDS);
    clinear_status status = tune_all(&tuning, error);
    cli_layers_close(&tuning.layers);
    clinear_close(tuning.untuned);
    clinear_close(tuning.context);
    return status;
}

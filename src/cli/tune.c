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
    if (cli_trial_plan(trial, kernel, CLINEAR_FAST, error) != CLINEAR_OK)
        return CLINEAR_OK;
    double wrongness;
    CLI_TRY(cli_trial_check(trial, 0, &wrongness, error));
    if (wrongness <= CLI_TOLERANCE)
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

/* Each gain is written at once, so that nothing is lost however the run ends. */
static clinear_status search(tuner *run, cli_trial *trial, double end, clinear_error *error)
{
    champion best = {.gain = 1};
    CLI_TRY(cli_trial_plan(trial, NULL, CLINEAR_FAST, error));
    snprintf(best.kernel, sizeof best.kernel, "%s", cli_trial_kernel(trial));
    CLI_TRY(time_kernel(trial, best.kernel, &best.us, error));

    cli_search candidates = {.count = 0};
    for (const char *kernel;
         has_time(end) && (kernel = cli_search_next(&candidates, best.kernel));) {
        cli_progress((uint64_t)(cli_seconds() - run->start), (uint64_t)ceil(run->end - run->start),
                     "%s %s", trial->matrices->type->name, kernel);
        CLI_TRY(challenge(trial, &best, kernel, error));
        if (strcmp(best.kernel, kernel) == 0)
            CLI_TRY(clinear_plan_prefer(trial->plans[0], error));
    }
    run->kept += best.gain > 1;
    print_outcome(trial, &best);
    return CLINEAR_OK;
}

static clinear_status tune_case(tuner *run, const cli_case *wanted, double end,
                                clinear_error *error)
{
    cli_matrices matrices;
    cli_trial trial = {0};
    clinear_status status =
        cli_matrices_make(run->context, clinear_type_get(wanted->type), wanted->shape.n,
                          wanted->shape.k, CLI_ROTATION_BYTES, &matrices, error);
    if (status == CLINEAR_OK)
        status = cli_trial_open(&trial, run->context, &matrices, wanted->shape.m, error);
    if (status == CLINEAR_OK)
        status = search(run, &trial, end, error);
    cli_trial_close(&trial);
    cli_matrices_free(&matrices);
    return status;
}

/* A model's cases are decoding, for every group, and then a prompt. False for one to skip. */
static bool case_at(const tuner *run, size_t index, cli_case *found)
{
    size_t groups = run->layers.group_count;
    if (groups == 0)
        return cli_case_at(run->arguments, index, found);
    const cli_group *group = &run->layers.groups[index % groups];
    *found =
        (cli_case){group->matrices.type->type,
                   {index < groups ? 1 : CLI_PROMPT_TOKENS, group->matrices.n, group->matrices.k}};
    return index < groups || !group->is_output;
}

static clinear_status tune_all(tuner *run, clinear_error *error)
{
    if (run->arguments->model)
        CLI_TRY(cli_layers_open(run->arguments, &run->layers, error));
    CLI_TRY(cli_open_context(run->arguments, &run->context, error));
    printf("Tuning %s for %.0f s.\n", clinear_context_device(run->context)->name,
           run->end - run->start);
    fflush(stdout);

    size_t count =
               run->arguments->model ? 2 * run->layers.group_count : cli_case_count(run->arguments),
           done = 0;
    for (cli_case next; done < count && has_time(run->end); done++) {
        double now = cli_seconds(),
               share = fmax((run->end - now) / (double)(count - done), LEAST_SECONDS_EACH);
        if (case_at(run, done, &next))
            CLI_TRY(tune_case(run, &next, fmin(now + share, run->end), error));
    }
    cli_progress_clear();
    printf("Shapes with a better kernel, kept for later runs: %zu.\n", run->kept);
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
    tuner run = {.arguments = arguments, .start = cli_seconds()};
    run.end = run.start + (arguments->seconds > 0 ? arguments->seconds : DEFAULT_SECONDS);
    clinear_status status = tune_all(&run, error);
    cli_layers_close(&run.layers);
    clinear_close(run.context);
    return status;
}

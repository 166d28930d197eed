/* clinear tune: starts the searches of a session, and tells what they have found. */
#include "base/host.h"
#include "cli/cli.h"
#include "cli/process.h"
#include "cli/tune/session.h"
#include "ggml/choice.h"

#include <errno.h>
#include <string.h>

enum { DEFAULT_SECONDS = 60, MOST_BLAMELESS_DEATHS = 5 };

static cli_session *session;

/* ---- The children ---------------------------------------------------------------------------- */

static void note_interrupt(void)
{
    session->is_interrupted = 1;
}

static void search(void)
{
    session->error.status = cli_search_in_session(session, &session->error);
    session->has_ended = !*session->suspect.text;
    cli_progress_clear();
}

static void blame_suspect(cli_ending ending)
{
    const char *reason = ending == CLI_TIMED_OUT ? "it has hung" : "it has taken the driver down";
    cln_set_bar(&session->bar, session->suspect.text, reason);
    cli_report("warning: passing over %s from now on: %s", session->suspect.text, reason);
}

/* A child may also die in the compiler, which leaves a note of its own. */
static clinear_status supervise(clinear_error *error)
{
    for (int deaths = 0; !session->has_ended && !session->is_interrupted;) {
        cli_ending ending = cli_run_apart(search, note_interrupt);
        if (ending == CLI_UNSTARTED)
            return CLI_FAIL(error, "cannot start a search: %s", strerror(errno));
        if (*session->suspect.text && ending != CLI_KILLED)
            blame_suspect(ending);
        if (*session->suspect.text && session->attempt.note >= 0)
            unlink(session->attempt.path);
        deaths = *session->suspect.text ? 0 : deaths + !session->has_ended;
        *session->suspect.text = '\0';
        if (deaths == MOST_BLAMELESS_DEATHS)
            return CLI_FAIL(error, "the driver keeps ending the search: please send us a 'clinear "
                                   "report'. What was found so far is kept");
    }
    if (session->has_ended && session->error.status != CLINEAR_OK)
        return *error = session->error, error->status;
    return CLINEAR_OK;
}

/* ---- The outcome ----------------------------------------------------------------------------- */

static double tuned_us(const cli_standing *standing)
{
    return (standing->first.us.token + standing->first.us.prompt) / standing->gain;
}

static void print_standing(const cli_task *task, const cli_standing *standing, const char *kernel)
{
    double runs = cli_runs_of(task);
    if (session->arguments->json) {
        printf("\n  {\"work\": \"%s\", \"kernel\": \"%s\", \"us\": %.3f, \"gain\": %.4f, "
               "\"tried\": %zu}",
               cli_task_name(task).text, kernel, tuned_us(standing) / runs, standing->gain,
               standing->tried);
        return;
    }
    if (!standing->tried)
        return;
    printf("%s: %.1f us, %zu others tried; ", cli_task_name(task).text, tuned_us(standing) / runs,
           standing->tried);
    if (standing->gain > 1)
        printf("%.0f%% faster with %s\n", 100 * (standing->gain - 1), kernel);
    else
        puts("none is clearly faster");
}

/* Returns how many have a better kernel. */
static size_t print_standings(void)
{
    size_t kept = 0, printed = 0;
    for (size_t i = 0; i < session->timed; i++) {
        const cli_standing *standing = &session->standings[i];
        if (!standing->best.strategy)
            continue;
        char kernel[CLN_KERNEL_NAME_SIZE];
        cln_kernel_name(&standing->best, kernel);
        if (session->arguments->json && printed++)
            putchar(',');
        print_standing(&session->workload.tasks[i], standing, kernel);
        kept += standing->gain > 1;
    }
    return kept;
}

static double gain_of(double before, double after)
{
    return after > 0 ? before / after : 1;
}

static void print_outcome(void)
{
    const cli_costs before = cli_session_costs(session, false),
                    after = cli_session_costs(session, true);
    double token = gain_of(before.token, after.token),
           prompt = gain_of(before.prompt, after.prompt);
    size_t unreached = session->workload.count;
    for (size_t i = 0; i < session->timed; i++)
        unreached -= session->standings[i].tried || session->standings[i].is_done;
    if (session->arguments->json) {
        fputs("{\"device\": ", stdout), cli_print_json_string(session->device),
            fputs(", \"tasks\": [", stdout);
        print_standings();
        printf("\n], \"not_reached\": %zu", unreached);
        if (session->model)
            printf(", \"generating_gain\": %.4f, \"prompt_gain\": %.4f", token, prompt);
        puts("}");
        return;
    }
    printf("Shapes with a better kernel, kept for later runs: %zu.\n", print_standings());
    if (unreached)
        printf("Shapes not reached: %zu. Give more --seconds.\n", unreached);
    if (session->model)
        printf("The model's kernels now generate %.0f%% faster, and read a prompt %.0f%% faster.\n",
               100 * (token - 1), 100 * (prompt - 1));
}

/* A model, and work that is named, are tuned for the plug-in's numerics. */
static clinear_status tune(const cli_arguments *arguments, cli_model *model, clinear_error *error)
{
    session->arguments = arguments, session->numerics = arguments->numerics;
    session->start = cln_seconds();
    session->end = session->start + (arguments->seconds > 0 ? arguments->seconds : DEFAULT_SECONDS);
    if (arguments->model) {
        session->model = model;
        CLI_TRY(cli_model_open(arguments, model, error));
    }
    if ((arguments->model || arguments->works) && arguments->numerics != CLINEAR_ROUNDED)
        CLI_TRY(plugin_read_numerics(&session->numerics, error));
    CLI_TRY(supervise(error));
    print_outcome();
    return session->is_interrupted ? CLI_FAIL(error, "interrupted; what was found so far is kept")
                                   : CLINEAR_OK;
}

clinear_status cli_tune(const cli_arguments *arguments, clinear_error *error)
{
    if (!(session = cli_share(sizeof *session)))
        return CLI_NO_MEMORY(error);
    cli_model model = {0};
    clinear_status status = tune(arguments, &model, error);
    cli_model_close(&model);
    cli_unshare(session, sizeof *session);
    return status;
}

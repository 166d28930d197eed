/* Challengers against each task's best kernel, for as long as there is time. */
#include "base/store.h"
#include "cli/cli.h"
#include "cli/measure/timing.h"
#include "cli/process.h"
#include "cli/tune/session.h"
#include "op/context.h"

#include <math.h>
#include <string.h>

enum { REMATCHES = 3, MOST_AT_ONCE = 8 };

/* A challenger is taken to hang after so many seconds, and so many of the champion's. */
enum { PATIENT_SECONDS = 20, PATIENT_RUNS = 200, BUILDING_SECONDS = 300 };

/* A challenger must be this much faster, in every rematch. */
static const double least_gain = 1.03, glance_seconds = 0.016, match_seconds = 0.04;

typedef struct {
    cli_session *session;
    clinear_context *context;
    cli_stand stand;
    cli_standing *standing;
    double us, single_us; /* the champion's: as it is timed, and in one run */
    unsigned patience;
} contest;

/* However short it is, some kernels are tried. */
static bool has_time(const cli_session *session)
{
    bool is_owed =
        session->timed == session->workload.count ? !session->has_searched : !session->timed;
    return !session->is_interrupted && (cln_seconds() < session->end || is_owed) &&
           !cli_is_orphan();
}

static void show(const cli_session *session, const cli_task *task, const char *doing)
{
    cli_progress((uint64_t)(cln_seconds() - session->start),
                 (uint64_t)ceil(session->end - session->start), "%s %s", cli_task_name(task).text,
                 doing);
}

/* ---- One challenge --------------------------------------------------------------------------- */

static clinear_status time_loaded(contest *at, double seconds, double *us, clinear_error *error)
{
    cli_costs costs;
    alarm(at->patience);
    CLI_TRY(cli_stand_time(&at->stand, seconds, &costs, error));
    *us = costs.token + costs.prompt;
    return CLINEAR_OK;
}

static clinear_status time_kernel(contest *at, const cln_kernel *kernel, double seconds, double *us,
                                  clinear_error *error)
{
    alarm(BUILDING_SECONDS);
    CLI_TRY(cli_stand_load(&at->stand, kernel, error));
    return time_loaded(at, seconds, us, error);
}

/* The two take turns, so that a change in the machine's load hits both. `gain` is the least of any
 * turn. */
static clinear_status challenge(contest *at, const cln_kernel *kernel, double *gain,
                                clinear_error *error)
{
    enum { HOPELESS = 3 };
    double us;
    *gain = 0;
    CLI_TRY(time_kernel(at, kernel, 0, &us, error));
    at->standing->tried++;
    if (us < HOPELESS * at->single_us)
        CLI_TRY(time_loaded(at, glance_seconds, &us, error));
    if (us * least_gain >= at->us)
        return CLINEAR_OK;

    bool is_right;
    CLI_TRY(cli_stand_check(&at->stand, false, &is_right, error));
    if (!is_right) {
        cln_set_bar(&at->session->bar, at->session->suspect.text, CLN_GIVES_WRONG_RESULTS);
        cli_report("warning: passing over %s: " CLN_GIVES_WRONG_RESULTS, at->session->suspect.text);
        return CLINEAR_OK;
    }
    *gain = INFINITY;
    for (int match = 0; match != REMATCHES && *gain > least_gain; match++) {
        CLI_TRY(time_kernel(at, &at->standing->best, match_seconds, &at->us, error));
        CLI_TRY(time_kernel(at, kernel, match_seconds, &us, error));
        *gain = fmin(*gain, at->us / us);
    }
    if (*gain > least_gain)
        at->us = us;
    return CLINEAR_OK;
}

static clinear_status keep_best(const contest *at, clinear_error *error)
{
    char name[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(&at->standing->best, name);
    return cln_preferences_keep(&at->context->preferences, clinear_context_device(at->context),
                                cli_job_of(at->stand.task), name, error);
}

/* A note on disk outlasts even a machine that freezes. Each gain is written at once, so that
 * nothing is lost however the command ends. */
static clinear_status try_kernel(contest *at, const cln_kernel *kernel, clinear_error *error)
{
    cli_session *session = at->session;
    const cln_programs *programs = &at->context->programs;
    const cln_title title = cln_title_of(kernel, cli_job_of(at->stand.task));
    session->bar = cln_bar_for(programs, title.text);
    if (access(session->bar.path, F_OK) == 0 ||
        !cln_attempt_begin(
            &session->attempt, programs->notes_folder,
            cln_hash(cln_device_fingerprint(programs->device), title.text, strlen(title.text)),
            INT_MAX))
        return CLINEAR_OK;
    show(session, at->stand.task, strchr(title.text, ' ') + 1);
    session->suspect = title;
    double gain;
    clinear_status status = challenge(at, kernel, &gain, error);
    alarm(0);
    if (status == CLINEAR_DRIVER_ERROR)
        return status;
    *session->suspect.text = '\0';
    cln_attempt_end(&session->attempt);
    if (status != CLINEAR_OK || gain <= least_gain)
        return cli_is_refusal(status) ? CLINEAR_OK : status;
    at->standing->best = *kernel, at->standing->gain *= gain;
    return keep_best(at, error);
}

/* ---- One task -------------------------------------------------------------------------------- */

/* What has won on another task of its kind comes first. */
static bool next_kernel(contest *at, cln_kernel *next)
{
    const cli_session *session = at->session;
    const cli_task *task = at->stand.task;
    for (size_t i = 0; i < session->timed; i++) {
        const cln_job *own = cli_job_of(task), *other = cli_job_of(&session->workload.tasks[i]);
        if (session->standings[i].gain > 1 && (own->m == 1) == (other->m == 1) &&
            cli_search_offer(&at->standing->search, task, &at->context->profile,
                             &session->standings[i].best))
            return *next = session->standings[i].best, true;
    }
    return cli_search_next(&at->standing->search, task, &at->context->profile, &at->standing->best,
                           next);
}

/* As many as can be built side by side. */
static clinear_status try_some(contest *at, clinear_error *error)
{
    cln_programs *programs = &at->context->programs;
    cln_kernel kernels[MOST_AT_ONCE];
    size_t count = 0;
    while (count < cln_programs_at_once(programs) && count < MOST_AT_ONCE &&
           next_kernel(at, &kernels[count]))
        count++;
    at->standing->is_done = count == 0, at->session->has_searched = true;

    cln_wish *wishes = NULL;
    show(at->session, at->stand.task, "building");
    alarm(BUILDING_SECONDS);
    for (size_t i = 0; count > 1 && i < count; i++)
        cli_stand_wish(&at->stand, &kernels[i], &wishes);
    cln_programs_grant(programs, wishes);
    alarm(0);
    for (size_t i = 0; i < count && !at->session->is_interrupted; i++)
        CLI_TRY(try_kernel(at, &kernels[i], error));
    return CLINEAR_OK;
}

/* The champion's results are the answer. It gets a line even if it is the default, or another
 * shape's line would serve. The default always gets its turn, since what an earlier search kept may
 * have been a fluke. */
static clinear_status begin_visit(contest *at, clinear_error *error)
{
    cli_standing *standing = at->standing;
    double begun = cln_seconds();
    bool is_right;
    CLI_TRY(cli_stand_load(&at->stand, &standing->best, error));
    CLI_TRY(cli_stand_check(&at->stand, true, &is_right, error));
    double loaded = cln_seconds();
    CLI_TRY(time_loaded(at, 0, &at->single_us, error));
    at->patience =
        PATIENT_SECONDS + (unsigned)(PATIENT_RUNS * (cln_seconds() - loaded) + loaded - begun);
    CLI_TRY(time_loaded(at, match_seconds, &at->us, error));
    alarm(0);
    if (!cli_search_offer(&standing->search, at->stand.task, &at->context->profile,
                          &standing->best))
        return CLINEAR_OK;
    cln_kernel usual;
    CLI_TRY(keep_best(at, error));
    CLI_TRY(cli_stand_load_usual(&at->stand, false, &usual, error));
    return cli_search_offer(&standing->search, at->stand.task, &at->context->profile, &usual)
               ? try_kernel(at, &usual, error)
               : CLINEAR_OK;
}

/* It lasts several times as long as it took to begin. */
static clinear_status visit(cli_session *session, clinear_context *context, size_t index,
                            clinear_error *error)
{
    enum { LEAST_SHARE = 4 };
    contest at = {session, context, .standing = &session->standings[index]};
    double begun = cln_seconds();
    clinear_status status =
        cli_stand_open(&at.stand, context, &session->workload.tasks[index], error);
    if (status == CLINEAR_OK)
        status = begin_visit(&at, error);
    double end = begun + LEAST_SHARE * (cln_seconds() - begun);
    while (status == CLINEAR_OK && !at.standing->is_done && has_time(session) &&
           (cln_seconds() < end || !session->has_searched))
        status = try_some(&at, error);
    if (!*session->suspect.text) /* or the driver may never answer again */
        cli_stand_close(&at.stand);
    at.standing->seconds += cln_seconds() - begun;
    at.standing->is_done |= cli_is_refusal(status);
    return cli_is_refusal(status) ? CLINEAR_OK : status;
}

/* ---- All tasks ------------------------------------------------------------------------------- */

cli_costs cli_session_costs(const cli_session *session, bool is_tuned)
{
    cli_costs us = {0};
    for (const cli_standing *at = session->standings; at < session->standings + session->timed;
         at++) {
        double gain = is_tuned ? at->gain : 1;
        us.token += at->first.us.token / gain, us.prompt += at->first.us.prompt / gain;
    }
    return us;
}

/* The one that has had the least time for its share of a token and of a prompt; `timed` if all are
 * done. Each counts as having had a little, so that the small ones wait. */
static size_t neediest(const cli_session *session)
{
    const double head_start = 4;
    const cli_costs all = cli_session_costs(session, true);
    size_t chosen = session->timed;
    double most = 0;
    for (size_t i = 0; i < session->timed; i++) {
        const cli_standing *at = &session->standings[i];
        double share =
            session->model
                ? (at->first.us.token / all.token + at->first.us.prompt / fmax(all.prompt, 1)) /
                      at->gain
                : 1;
        if (!at->is_done && share / (at->seconds + head_start) > most)
            most = share / (at->seconds + head_start), chosen = i;
    }
    return chosen;
}

static clinear_status list_tasks(cli_session *session, clinear_context *context,
                                 clinear_error *error)
{
    if (session->model)
        CLI_TRY(cli_model_check_size(session->model, clinear_context_device(context), error));
    CLI_TRY(cli_list_work(&session->workload, context, session->numerics, session->model,
                          session->arguments, error));
    snprintf(session->device, sizeof session->device, "%s", clinear_context_device(context)->name);
    if (!session->arguments->json)
        printf("Tuning %s for %.0f s.\n", session->device, session->end - session->start);
    fflush(stdout);
    cli_build_usual(context, &session->workload);
    return CLINEAR_OK;
}

static clinear_status search_all(cli_session *session, clinear_context *context,
                                 clinear_error *error)
{
    if (!*session->device)
        CLI_TRY(list_tasks(session, context, error));
    for (; session->timed < session->workload.count && has_time(session); session->timed++) {
        const cli_task *task = &session->workload.tasks[session->timed];
        cli_standing *standing = &session->standings[session->timed];
        show(session, task, "as it is");
        CLI_TRY(cli_time_usual(context, task, &standing->first, error));
        standing->best = standing->first.kernel, standing->gain = 1;
        standing->is_done = !standing->best.strategy;
    }
    for (size_t next; has_time(session) && (next = neediest(session)) < session->timed;)
        CLI_TRY(visit(session, context, next, error));
    return CLINEAR_OK;
}

clinear_status cli_search_in_session(cli_session *session, clinear_error *error)
{
    clinear_context *context;
    CLI_TRY(cli_open_context(session->arguments, &context, error));
    clinear_status status = search_all(session, context, error);
    if (!*session->suspect.text)
        clinear_close(context);
    return status;
}

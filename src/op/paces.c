#include "op/paces.h"

#include "base/host.h"
#include "base/sizes.h"
#include "base/store.h"
#include "op/source.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_GROUPS = 16, FEWEST_TURNS = 64, MOST_TURNS = 1 << 14, TRIES = 4, MOST_DIGITS = 24 };
static const double least_seconds = 1e-6, enough_seconds = 0.008;

/* 0 after a failure. */
static double seconds_for(clinear_context *context, const cln_source *source, size_t groups,
                          cl_uint turns)
{
    cl_command_queue queue = context->device.trial_queue;
    cln_commands commands = {.programs = &context->programs};
    bool ran = cln_commands_add_launch(&commands, source,
                                       &(cln_arguments){.values = &(cl_uint2){{turns, 0}}},
                                       (size_t[]){groups, 1, 1}, &(clinear_error){0}) == CLINEAR_OK;
    double start = cln_seconds();
    ran = ran && cln_commands_enqueue(&commands, queue, 0, NULL, NULL) == CL_SUCCESS &&
          clFinish(queue) == CL_SUCCESS;
    double seconds = cln_seconds() - start;
    cln_commands_clear(&commands);
    return ran ? fmax(seconds, least_seconds) : 0;
}

/* The work doubles until it fills a device of any size, and outlasts its launch. One slow run does
 * not end that, since a driver may have been busy with something else. */
static uint64_t measure(clinear_context *context, const cln_branch *branch)
{
    cln_text text;
    cln_write_pace(branch, (uint32_t)cln_min(context->profile.group_size, CLN_PACE_LANES), &text);
    size_t groups = FEWEST_GROUPS;
    cl_uint turns = FEWEST_TURNS;
    double best = 0;
    for (int long_runs = 0; long_runs < TRIES;) {
        double seconds = seconds_for(context, &text.source, groups, turns);
        if (seconds <= 0)
            return 0;
        double pace = (double)(groups * text.source.group_size) * turns * CLN_PACE_STEPS / seconds;
        best = fmax(best, pace);
        if (seconds >= enough_seconds || turns == MOST_TURNS)
            long_runs++;
        else if (2 * groups <= context->profile.groups)
            groups *= 2, long_runs = 0;
        else
            turns *= 2, long_runs = 0;
    }
    return (uint64_t)best;
}

static uint64_t read_pace(const char *path)
{
    size_t size;
    char *text = cln_read_file(path, MOST_DIGITS, &size);
    uint64_t pace = text ? strtoull(text, NULL, 10) : 0;
    free(text);
    return pace;
}

static uint64_t measure_and_keep(clinear_context *context, const cln_branch *branch,
                                 const char *path)
{
    char text[MOST_DIGITS];
    uint64_t pace = measure(context, branch);
    size_t size = (size_t)snprintf(text, sizeof text, "%" PRIu64 "\n", pace);
    return pace && cln_replace_file(path, text, size) ? pace : 0;
}

/* Processes take turns, so that they all find one figure, and none slows another's measuring. */
uint64_t cln_pace_of(clinear_context *context, const cln_branch *branch)
{
    if (!context->paces_folder)
        return 0;
    char path[PATH_MAX], lock_path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", context->paces_folder,
             branch ? clinear_primitive_at(branch->primitive) : "f32");
    snprintf(lock_path, sizeof lock_path, "%s/lock", context->paces_folder);
    uint64_t pace = read_pace(path);
    int lock = pace ? -1 : cln_open_locked(lock_path, true);
    if (lock < 0)
        return pace;
    if (!(pace = read_pace(path)))
        pace = measure_and_keep(context, branch, path);
    cln_close_locked(lock);
    return pace;
}

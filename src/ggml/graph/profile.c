#include "ggml/graph/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct plugin_profile_row {
    const char *origin;
    char kernel[96];
    size_t launches;
    uint64_t time;
} row;

/* NULL if the host is out of memory. */
static row *row_of(plugin_profile *profile, const plugin_plan *plan)
{
    row fresh = {.origin = plan->origin};
    snprintf(fresh.kernel, sizeof fresh.kernel, "%s", clinear_plan_kernel(plan->plan));
    for (row *known = profile->rows; known < profile->rows + profile->row_count; known++)
        if (known->origin == fresh.origin && strcmp(known->kernel, fresh.kernel) == 0)
            return known;
    row *grown = realloc(profile->rows, (profile->row_count + 1) * sizeof *grown);
    if (!grown)
        return NULL;
    profile->rows = grown;
    grown[profile->row_count] = fresh;
    return &grown[profile->row_count++];
}

static cl_ulong moment(cl_event event, cl_profiling_info which)
{
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, NULL);
    return nanoseconds;
}

/* A plan's event is its last launch's, so one of several launches is timed from the plan before. */
void plugin_profile_add(plugin_profile *profile, const plugin_plans *plans, cl_event *events)
{
    cl_ulong last_end = 0;
    for (size_t i = 0; i < plans->count; i++) {
        if (!events[i])
            continue;
        clWaitForEvents(1, &events[i]);
        size_t launches = clinear_plan_launches(plans->at[i].plan);
        cl_ulong start = moment(events[i], CL_PROFILING_COMMAND_START),
                 end = moment(events[i], CL_PROFILING_COMMAND_END);
        clReleaseEvent(events[i]);
        row *own = row_of(profile, &plans->at[i]);
        if (own) {
            own->launches += launches;
            own->time += end - (launches > 1 && last_end ? last_end : start);
        }
        profile->span += end - (last_end ? last_end : start);
        last_end = end;
    }
    profile->graphs++;
}

static int longest_first(const void *left, const void *right)
{
    const row *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

void plugin_profile_print(plugin_profile *profile, const char *device_name)
{
    if (profile->row_count == 0)
        return;
    qsort(profile->rows, profile->row_count, sizeof *profile->rows, longest_first);
    fprintf(stderr, "clinear: %zu graphs took %.1f ms on %s\n%6s %10s %9s  %-15s %s\n",
            profile->graphs, (double)profile->span / 1e6, device_name, "share", "launches",
            "us each", "for", "kernel");
    for (const row *at = profile->rows; at < profile->rows + profile->row_count; at++)
        fprintf(stderr, "%5.1f%% %10zu %9.1f  %-15s %s\n",
                100 * (double)at->time / (double)MAX(profile->span, 1), at->launches,
                (double)at->time / 1e3 / (double)MAX(at->launches, 1), at->origin, at->kernel);
}

void plugin_profile_free(plugin_profile *profile)
{
    free(profile->rows);
}

/* The device's time by kernel, for CLINEAR_PROFILE. */
#ifndef PLUGIN_PROFILE_H
#define PLUGIN_PROFILE_H

#include "ggml/ops/builder.h"

typedef struct {
    struct plugin_profile_row *rows;
    size_t row_count, graphs;
    uint64_t span; /* nanoseconds from each graph's first launch to its end */
} plugin_profile;

/* Waits for the events, one for each plan that was queued and then NULL, and releases them. */
void plugin_profile_add(plugin_profile *profile, const plugin_plans *plans, cl_event *events);

/* To stderr, since llama-bench silences the log. Prints nothing if nothing ran. */
void plugin_profile_print(plugin_profile *profile, const char *device_name);
void plugin_profile_free(plugin_profile *profile);

#endif

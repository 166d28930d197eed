/* Runs graphs, each from the plans that it was compiled to when it was first seen. */
#ifndef PLUGIN_REPLAY_H
#define PLUGIN_REPLAY_H

#include "ggml/graph/profile.h"

/* Returns once the work is queued. `profile` may be NULL. */
enum ggml_status plugin_run_graph(plugin_device *device, const struct ggml_cgraph *graph,
                                  plugin_profile *profile);

void plugin_forget_graphs(plugin_device *device);

#endif

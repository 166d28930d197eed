/* From a graph to plans, with their arguments set. */
#ifndef PLUGIN_COMPILE_H
#define PLUGIN_COMPILE_H

#include "ggml/ops/builder.h"

/* The plans are the caller's to free, after a failure too. */
clinear_status plugin_compile(plugin_device *device, const struct ggml_cgraph *graph,
                              plugin_plans *plans);

#endif

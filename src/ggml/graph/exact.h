/* What exact numerics cover. All else is refused, on stderr. */
#ifndef PLUGIN_EXACT_H
#define PLUGIN_EXACT_H

#include "ggml/device.h"

/* It also looks at the parts of the graph that ggml has given to other backends. */
bool plugin_can_be_exact(const plugin_device *device, const struct ggml_cgraph *graph);

void plugin_refuse_inexact(const struct ggml_tensor *node, const char *reason);

#endif

/* Runs one node of our graph on ggml's CPU backend: one that we have no kernel for but could not
 * refuse, one whose kernel does not build, or one with a tensor that is not in our memory. */
#ifndef PLUGIN_DETOUR_H
#define PLUGIN_DETOUR_H

#include "ggml/device.h"

clinear_status plugin_detour(plugin_device *device, const struct ggml_cgraph *graph, int index);

#endif

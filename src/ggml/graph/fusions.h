/* Runs of nodes that take fewer launches together. */
#ifndef PLUGIN_FUSIONS_H
#define PLUGIN_FUSIONS_H

#include "ggml/graph/window.h"

/* Takes nodes from a window whose first is taken already. Adds their plans if it applies. */
typedef bool plugin_fuse_fn(plugin_builder *builder, plugin_window *window);

plugin_fuse_fn plugin_fuse_projections, plugin_fuse_heads, plugin_fuse_gate, plugin_fuse_gating,
    plugin_fuse_convolution, plugin_fuse_slide, plugin_fuse_delta_net, plugin_fuse_picked_delta_net,
    plugin_fuse_keeping, plugin_fuse_additions, plugin_fuse_norm, plugin_fuse_gated_norm;

/* Adds the plans of the first fusion that applies, and returns the nodes that it took, or 0. */
size_t plugin_fuse(plugin_builder *builder, const plugin_window *window);

bool plugin_is_fusion_name(const char *name);

#endif

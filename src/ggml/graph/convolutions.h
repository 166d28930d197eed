/* A hybrid's short convolution with the nodes around it, for the fusions that have one. */
#ifndef PLUGIN_CONVOLUTIONS_H
#define PLUGIN_CONVOLUTIONS_H

#include "ggml/graph/window.h"

/* Takes what comes before one token's convolution, in a window that opens with the copy of the
 * earlier values. Takes nothing if that is not what follows. */
bool plugin_take_history(const plugin_builder *builder, plugin_window *window,
                         plugin_convolution *is);

/* Takes the bias and the SiLU after `node`, which is taken already or NULL. */
bool plugin_take_convolution(plugin_window *window, const struct ggml_tensor *node,
                             plugin_convolution *is);

#endif

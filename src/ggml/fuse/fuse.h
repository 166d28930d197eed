/* The second pass: steps become fewer. */
#ifndef PLUGIN_FUSE_H
#define PLUGIN_FUSE_H

#include "ggml/ops/program.h"

void plugin_fuse(plugin_program *program);

bool plugin_is_fusion_name(const char *name);

#endif

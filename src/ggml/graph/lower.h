/* The first pass: ggml's nodes become steps. */
#ifndef PLUGIN_LOWER_H
#define PLUGIN_LOWER_H

#include "ggml/ops/program.h"

/* A node that could not be emitted is tried again in the next way. */
typedef enum { PLUGIN_MAY_FUSE, PLUGIN_ALONE, PLUGIN_ON_THE_CPU } plugin_treatment;

/* `program` has its device, and nothing else yet. There is a treatment for each node. */
void plugin_lower(plugin_program *program, const struct ggml_cgraph *graph,
                  const plugin_treatment *treatments);

/* In the whole graph, of which ours may be a part. -1 for an output, or where ggml has no count. */
int plugin_readers(const struct ggml_cgraph *graph, const struct ggml_tensor *tensor);

#endif

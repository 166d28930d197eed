/* The third pass: moved values get their places in the scratch. */
#ifndef PLUGIN_PLACE_H
#define PLUGIN_PLACE_H

#include "ggml/ops/program.h"

/* False if they do not fit. */
bool plugin_place_values(plugin_program *program);

#endif

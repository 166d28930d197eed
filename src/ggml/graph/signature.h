/* Tells whether a graph is one that was compiled before. */
#ifndef PLUGIN_SIGNATURE_H
#define PLUGIN_SIGNATURE_H

#include "ggml/report.h"

#include <stdbool.h>

/* All that compiling depends on: the nodes, their operands, and how often each is read. */
typedef struct {
    uint64_t number; /* ggml's own for the graph last seen, or 0 */
    size_t size;
    char *bytes;
} plugin_signature;

/* Without reading the nodes, as long as llama.cpp reuses a graph. */
bool plugin_has_number_of(const plugin_signature *signature, const struct ggml_cgraph *graph);

/* Its bytes, which the caller frees, are NULL if the host is out of memory. */
plugin_signature plugin_signature_of(const struct ggml_cgraph *graph);

bool plugin_signatures_match(const plugin_signature *a, const plugin_signature *b);

#endif

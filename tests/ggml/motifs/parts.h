/* The sizes and the small pieces that motifs are made of. */
#ifndef TESTS_MOTIF_PARTS_H
#define TESTS_MOTIF_PARTS_H

#include "ggml/motifs.h"

typedef struct ggml_tensor tensor;

enum { HEAD = 32, HEADS = 2, WIDTH = HEAD * HEADS, TOKENS = 2, CELLS = 8, EXPERTS = 3 };

static inline tensor *floats(test_graph *graph, int64_t length, int64_t rows)
{
    return add_weights(graph, GGML_TYPE_F32, length, rows);
}

/* As an output, or ggml would lay a result on it, and no fusion could then read it. */
static inline tensor *lasting_input(test_graph *graph, int64_t length, int64_t rows)
{
    tensor *x = add_input(graph, GGML_TYPE_F32, length, rows);
    ggml_set_output(x);
    return x;
}

static inline tensor *indices(test_graph *graph, int64_t length, int64_t rows, int limit)
{
    return as_indices(graph, add_weights(graph, GGML_TYPE_I32, length, rows), limit);
}

static inline tensor *normed(test_graph *graph, tensor *x)
{
    return ggml_rms_norm(graph->nodes, x, 1e-5F);
}

#endif

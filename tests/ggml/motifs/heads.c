/* Motifs of heads on their way from a product to attention, or to its caches. */
#include "ggml/motifs/parts.h"

enum {
    BIAS_FOR_EACH_TOKEN = 1,
    NORM_OF_ALL_HEADS,
    WEIGHT_FOR_EACH_HEAD,
    OTHER_POSITIONS,
    OTHER_PAIRING,
    SHIFTED_SCALE,
    MIXED,
    NARROWING_MIXER,
    CELL_FOR_EACH_HEAD,
    FEEDS_THE_NEXT,
    CHAINS
};

static tensor *rotated(test_graph *graph, tensor *x, tensor *positions, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    x = ggml_add(nodes, x, floats(graph, WIDTH, variant == BIAS_FOR_EACH_TOKEN ? TOKENS : 1));
    if (variant == NORM_OF_ALL_HEADS)
        x = ggml_reshape_3d(nodes, normed(graph, x), HEAD, HEADS, TOKENS);
    else
        x = normed(graph, ggml_reshape_3d(nodes, x, HEAD, HEADS, TOKENS));
    x = ggml_mul(nodes, x, floats(graph, HEAD, variant == WEIGHT_FOR_EACH_HEAD ? HEADS : 1));
    if (variant == OTHER_POSITIONS)
        positions = indices(graph, TOKENS, 1, 100);
    x = ggml_rope(nodes, x, positions, HEAD, variant == OTHER_PAIRING ? GGML_ROPE_TYPE_NEOX : 0);
    return ggml_scale_bias(nodes, x, 0.5F, variant == SHIFTED_SCALE ? 1 : 0);
}

static tensor *stored(test_graph *graph, tensor *x, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    if (variant == MIXED || variant == NARROWING_MIXER)
        x = ggml_mul_mat(nodes, floats(graph, HEAD, variant == MIXED ? HEAD : HEAD / 2), x);
    int64_t rows = variant == CELL_FOR_EACH_HEAD ? HEADS * TOKENS : TOKENS,
            length = ggml_nelements(x) / rows;
    tensor *cache = add_weights(graph, GGML_TYPE_F16, length, CELLS);
    return ggml_set_rows(nodes, cache, ggml_reshape_2d(nodes, x, length, rows),
                         indices(graph, rows, 1, CELLS));
}

static void write_projections(test_graph *graph, int variant)
{
    tensor *x = lasting_input(graph, WIDTH, TOKENS), *positions = indices(graph, TOKENS, 1, 100);
    tensor *q = add_result(graph, rotated(graph, times_weights(graph, x, WIDTH), positions, 0));
    if (variant == FEEDS_THE_NEXT)
        add_result(graph,
                   ggml_mul_mat(graph->nodes, ggml_reshape_2d(graph->nodes, q, WIDTH, TOKENS), x));
    else
        add_result(graph,
                   stored(graph, rotated(graph, times_weights(graph, x, WIDTH), positions, variant),
                          variant));
}

static void write_heads(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = normed(
        graph, ggml_reshape_3d(nodes, lasting_input(graph, WIDTH, TOKENS), HEAD, HEADS, TOKENS));
    if (variant) /* the rotation has other heads than the norm */
        x = ggml_reshape_3d(nodes, x, WIDTH, 1, TOKENS);
    add_result(graph,
               ggml_rope(nodes, x, indices(graph, TOKENS, 1, 100), HEAD, GGML_ROPE_TYPE_NEOX));
}

/* ggml lays the result on x, which other lanes of the norm have read. */
static void write_heads_in_place(test_graph *graph, int variant)
{
    (void)variant;
    struct ggml_context *nodes = graph->nodes;
    tensor *x = add_source(graph, ggml_new_tensor_3d(nodes, GGML_TYPE_F32, HEAD, HEADS, TOKENS));
    ggml_set_input(x);
    add_result(graph, ggml_rope(nodes, normed(graph, x), indices(graph, TOKENS, 1, 100), HEAD, 0));
}

const motif motifs_of_heads[] = {
    {write_projections, CHAINS, .launches = 3},
    {write_heads, 2, .launches = 1},
    {write_heads_in_place, 1, .launches = 1},
    {NULL},
};

/* Motifs of what a product takes in: its gate, its norm, its neighbours and its windows. */
#include "ggml/motifs/parts.h"

enum { OTHER_X = 1, OTHER_TYPE, OTHER_STRIDE, UP_FIRST, QUICK_GELU, HALVES, SWAPPED_HALVES, GATES };

static void write_gate(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = lasting_input(graph, WIDTH, TOKENS);
    if (variant >= HALVES) {
        add_result(graph, ggml_glu(nodes, times_weights(graph, x, (int64_t)2 * WIDTH),
                                   GGML_GLU_OP_SWIGLU, variant == SWAPPED_HALVES));
        return;
    }
    tensor *gate = times_weights(graph, x, WIDTH);
    tensor *w = add_weights(graph, variant == OTHER_TYPE ? GGML_TYPE_F16 : GGML_TYPE_F32,
                            variant == OTHER_STRIDE ? 2 * WIDTH : WIDTH, WIDTH);
    if (variant == OTHER_STRIDE)
        w = ggml_view_2d(nodes, w, WIDTH, WIDTH, w->nb[1], 0);
    tensor *up =
        ggml_mul_mat(nodes, w, variant == OTHER_X ? lasting_input(graph, WIDTH, TOKENS) : x);
    if (variant == UP_FIRST)
        add_step(graph, up);
    add_result(graph, ggml_glu_split(nodes, gate, up,
                                     variant == QUICK_GELU ? GGML_GLU_OP_GEGLU_QUICK
                                                           : GGML_GLU_OP_SWIGLU));
}

enum { ONE_OF_SEVERAL = 1, ONLY_ROW_TWICE, OUTPUT_PICKS };

/* As in llama.cpp's last layer. */
static void write_picked_outputs(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int rows = variant == ONE_OF_SEVERAL ? 4 : 1;
    tensor *x = lasting_input(graph, WIDTH, rows);
    tensor *ids = indices(graph, variant == ONLY_ROW_TWICE ? 2 : 1, 1, rows);
    add_result(graph, ggml_add(nodes, ggml_get_rows(nodes, times_weights(graph, x, WIDTH), ids),
                               ggml_get_rows(nodes, x, ids)));
}

enum {
    NORM_OF_HALVES = 1,
    WEIGHTS_FOR_EACH_TOKEN,
    ADDED_WEIGHTS,
    UNALIGNED_WEIGHTS,
    SEVERAL_NORMED_TOKENS,
    NORMED_PRODUCTS
};

static void write_normed_product(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t tokens = variant ? TOKENS : 1; /* for more, some kernels lack the registers */
    tensor *x = lasting_input(graph, WIDTH, tokens);
    tensor *weights = variant == UNALIGNED_WEIGHTS
                          ? ggml_view_1d(nodes, floats(graph, WIDTH + 1, 1), WIDTH, sizeof(float))
                          : floats(graph, WIDTH, variant == WEIGHTS_FOR_EACH_TOKEN ? tokens : 1);
    if (variant == NORM_OF_HALVES)
        x = ggml_reshape_3d(nodes, x, WIDTH / 2, 2, tokens);
    x = (variant == ADDED_WEIGHTS ? ggml_add : ggml_mul)(
        nodes, ggml_reshape_2d(nodes, normed(graph, x), WIDTH, tokens), weights);
    add_result(graph, ggml_silu(nodes, times_weights(graph, x, WIDTH)));
    add_result(graph, ggml_neg(nodes, times_weights(graph, x, HEAD)));
}

/* Joined products lie side by side, so that a row of one is not followed by its next. */
static void write_joined_factors(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = lasting_input(graph, WIDTH, TOKENS), *a = times_weights(graph, x, WIDTH),
           *b = times_weights(graph, x, WIDTH), *y = ggml_mul(nodes, a, b);
    add_result(graph,
               normed(graph, variant ? ggml_reshape_1d(nodes, y, (int64_t)WIDTH * TOKENS) : y));
    add_result(graph, y), add_result(graph, normed(graph, a)), add_result(graph, normed(graph, b));
}

enum {
    TWO_IMAGES = 1,
    ALONG_A_LINE,
    AS_X,
    HALF_THE_ROWS,
    HALVED_ROWS,
    CHANGED_MEANWHILE,
    UNFOLDINGS
};

static void write_unfolding(test_graph *graph, int variant)
{
    enum { SIDE = 6, TAPS = 3, CHANNELS = 4, FILTERS = 5 };
    struct ggml_context *nodes = graph->nodes;
    int64_t images = variant == TWO_IMAGES ? 2 : 1, high = variant == ALONG_A_LINE ? 1 : TAPS;
    tensor *image = ggml_scale(nodes, lasting_input(graph, SIDE, images * SIDE * CHANNELS), 2),
           *taps = floats(graph, TAPS * high * CHANNELS, FILTERS);
    tensor *unfolded = add_step(
        graph, variant == ALONG_A_LINE
                   ? ggml_im2col(nodes, ggml_reshape_3d(nodes, taps, TAPS, CHANNELS, FILTERS),
                                 ggml_reshape_3d(nodes, image, SIDE, CHANNELS, SIDE), 2, 0, 1, 0, 1,
                                 0, false, GGML_TYPE_F32)
                   : ggml_im2col(nodes, ggml_reshape_4d(nodes, taps, TAPS, TAPS, CHANNELS, FILTERS),
                                 ggml_reshape_4d(nodes, image, SIDE, SIDE, CHANNELS, images), 1, 2,
                                 1, 2, 1, 2, true, GGML_TYPE_F32));
    if (variant == CHANGED_MEANWHILE)
        add_step(graph, ggml_neg_inplace(nodes, image));
    int64_t length = unfolded->ne[0] / (variant == HALVED_ROWS ? 2 : 1),
            rows = ggml_nelements(unfolded) / length / (variant == HALF_THE_ROWS ? 2 : 1);
    tensor *matrix = ggml_view_2d(nodes, unfolded, length, rows, (size_t)length * sizeof(float), 0),
           *other = variant == HALVED_ROWS ? floats(graph, length, FILTERS) : taps;
    tensor *product =
        variant == AS_X ? ggml_mul_mat(nodes, other, matrix) : ggml_mul_mat(nodes, matrix, other);
    add_result(graph, ggml_neg(nodes, product)); /* a last product would keep its operands */
}

const motif motifs_of_products[] = {
    {write_gate, GATES, .launches = 1},
    {write_picked_outputs, OUTPUT_PICKS, .launches = 1},
    {write_normed_product, NORMED_PRODUCTS, .launches = 2},
    {write_joined_factors, 2, .launches = 4},
    {write_unfolding, UNFOLDINGS, .launches = 3},
    {NULL},
};

/* Motifs of elementwise work and of sums along a row. */
#include "ggml/motifs/parts.h"

/* The second operand of an addition or a product with rows of WIDTH: one row, or near misses. */
enum { SCALAR = 1, HALF_A_ROW, SOME_ROWS, ALL_ROWS, MORE_ROWS, IN_F16, STRIDED, OPERANDS };

static tensor *combined(test_graph *graph, tensor *x, int variant, bool adds)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t rows = variant == SOME_ROWS   ? 2
                   : variant == ALL_ROWS  ? x->ne[1]
                   : variant == MORE_ROWS ? 2 * x->ne[1]
                                          : 1;
    int64_t length = variant == SCALAR ? 1 : variant == HALF_A_ROW ? WIDTH / 2 : WIDTH;
    tensor *other = variant == STRIDED  ? ggml_transpose(nodes, floats(graph, x->ne[1], WIDTH))
                    : variant == IN_F16 ? add_weights(graph, GGML_TYPE_F16, WIDTH, x->ne[1])
                                        : floats(graph, length, rows);
    bool leads =
        variant == MORE_ROWS || variant == IN_F16; /* and gives the result its shape and type */
    return (adds ? ggml_add : ggml_mul)(nodes, leads ? other : x, leads ? x : other);
}

static void write_additions(test_graph *graph, int variant)
{
    tensor *y = times_weights(graph, lasting_input(graph, WIDTH, 4), WIDTH);
    y = combined(graph, y, variant < OPERANDS ? variant : 0, true);
    add_result(graph,
               variant == IN_F16
                   ? y
                   : combined(graph, y, variant < OPERANDS ? ALL_ROWS : variant - OPERANDS, true));
}

static void write_norm(test_graph *graph, int variant)
{
    tensor *y = combined(graph, normed(graph, lasting_input(graph, WIDTH, 4)),
                         variant < OPERANDS ? variant : 0, false);
    add_result(graph,
               variant == IN_F16
                   ? y
                   : combined(graph, y, variant < OPERANDS ? ALL_ROWS : variant - OPERANDS, true));
}

static void write_gating(test_graph *graph, int variant)
{
    add_result(graph, combined(graph, ggml_silu(graph->nodes, lasting_input(graph, WIDTH, 4)),
                               variant, false));
}

enum { RELU_GATE = 1, SHARED_GATE, OTHER_FACTOR, GATED_NORMS };

static void write_gated_norm(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t rows = variant == SHARED_GATE ? 1 : HEADS;
    tensor *norm =
        add_step(graph, ggml_mul(nodes, normed(graph, lasting_input(graph, WIDTH, HEADS)),
                                 floats(graph, WIDTH, 1)));
    tensor *gate = ggml_reshape_2d(
        nodes, times_weights(graph, lasting_input(graph, WIDTH, 1), WIDTH * rows), WIDTH, rows);
    gate = add_step(graph, (variant == RELU_GATE ? ggml_relu : ggml_silu)(nodes, gate));
    add_result(graph,
               ggml_mul(nodes, norm, variant == OTHER_FACTOR ? floats(graph, WIDTH, HEADS) : gate));
    if (variant == OTHER_FACTOR)
        add_result(graph, ggml_neg(nodes, gate));
}

enum { SUM_OF_HALVES = 1, SUM_OF_ALL_ROWS, THROUGH_F16, TRANSPOSED, FORMULAS };

/* Three sums along a square's rows, a result that is needed on the way, and work on a column. */
static void write_formula(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x =
        ggml_add(nodes, normed(graph, lasting_input(graph, HEAD, HEAD)), floats(graph, HEAD, HEAD));
    tensor *squares = ggml_sqr(nodes, x);
    if (variant == THROUGH_F16) /* in which they are subnormal */
        squares =
            ggml_cast(nodes, ggml_cast(nodes, ggml_scale(nodes, squares, 1e-7F), GGML_TYPE_F16),
                      GGML_TYPE_F32);
    if (variant == SUM_OF_HALVES || variant == SUM_OF_ALL_ROWS)
        squares = variant == SUM_OF_HALVES
                      ? ggml_view_2d(nodes, squares, HEAD / 2, HEAD, squares->nb[1], 0)
                      : ggml_reshape_1d(nodes, squares, (int64_t)HEAD * HEAD);
    tensor *sums = ggml_scale_bias(nodes, ggml_sum_rows(nodes, squares),
                                   variant == THROUGH_F16 ? 1e7F : 0.1F, 1);
    if (variant == TRANSPOSED)
        sums = ggml_reshape_2d(nodes, sums, HEAD, 1);
    add_result(graph, ggml_l2_norm(nodes, ggml_add(nodes, x, sums), 1e-6F));
    add_result(graph, ggml_reshape(nodes, x, x));
}

enum { SETS = 1, IN_PLACE = 2, READS_THE_PATCH = 4, PATCHES = 8 };

/* A copy, and then work on a part of it. */
static void write_patch(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *whole = ggml_sqr(nodes, lasting_input(graph, WIDTH, CELLS)),
           *part = ggml_neg(nodes, floats(graph, HEAD, TOKENS));
    const size_t *strides = whole->nb, offset = strides[1] + sizeof(float);
    whole = (variant & SETS ? (variant & IN_PLACE ? ggml_set_inplace : ggml_set)
                            : (variant & IN_PLACE ? ggml_acc_inplace : ggml_acc))(
        nodes, whole, part, strides[1], strides[2], strides[3], offset);
    if (variant & READS_THE_PATCH)
        add_result(graph, ggml_scale(nodes,
                                     ggml_cont(nodes, ggml_view_2d(nodes, whole, HEAD, TOKENS,
                                                                   strides[1], offset)),
                                     2));
    add_result(graph, ggml_scale(nodes, whole, 3));
}

const motif motifs_of_formulas[] = {
    {write_additions, 2 * OPERANDS, .launches = 1},
    {write_norm, 2 * OPERANDS, .launches = 1},
    {write_gating, OPERANDS, .launches = 1},
    {write_gated_norm, GATED_NORMS, .launches = 2},
    {write_formula, FORMULAS, .launches = 1},
    {write_patch, PATCHES, .launches = 3},
    {NULL},
};

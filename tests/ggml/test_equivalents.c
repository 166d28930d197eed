/* The kinds of case in test-backend-ops that ggml's CPU backend refuses, so that it checks none of
 * them. Here the CPU runs an equivalent graph, of packed f32. Needs a device. */
#include "ggml/graphs.h"
#include "ggml/rig.h"
#include "support/device.h"

#include <stdlib.h>

typedef struct ggml_tensor tensor;

static bool is_oracle;
static enum ggml_type type_at_hand;

static void assert_equivalent(ggml_backend_dev_t device, graph_writer *write, int variant)
{
    test_graph ours, oracle;
    is_oracle = false;
    ck_assert(open_graph(&ours, device, write, variant));
    is_oracle = true;
    ck_assert(open_graph(&oracle, cpu_device(), write, variant));
    assert_graphs_agree(&ours, &oracle, test_seed());
    ASSERT_NO_COMPLAINT();
    close_graph(&ours), close_graph(&oracle);
}

/* It has these sizes, and its side `order[i]` lies i-th in memory. */
static tensor *operand(test_graph *graph, enum ggml_type type, const int64_t *sizes,
                       const int *order)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *stored = add_source(graph, ggml_new_tensor_4d(graph->weights, type, sizes[order[0]],
                                                          sizes[order[1]], sizes[order[2]],
                                                          sizes[order[3]])),
           *view = ggml_permute(nodes, is_oracle ? ggml_cast(nodes, stored, GGML_TYPE_F32) : stored,
                                order[0], order[1], order[2], order[3]);
    return is_oracle ? ggml_cont(nodes, view) : view;
}

static double tolerance_of_sums(void)
{
    const char *numerics = getenv("CLINEAR_NUMERICS");
    return numerics && strcmp(numerics, "rounded") == 0 ? 3e-2 : 1e-4;
}

/* ---- CONV_2D whose channels come first ------------------------------------------------------- */

#define ONE_OF(...) (const int[]){__VA_ARGS__}[random_below(&random, COUNT(((int[]){__VA_ARGS__})))]

/* The variant is a seed for one of ggml's shapes. Its last, of a diffusion model, is cut down. */
static void write_convolution(test_graph *graph, int variant)
{
    random_state random = {(uint64_t)variant};
    int64_t image[] = {32, 32, 192, 1}, taps[] = {3, 3, 192, 96};
    int steps[] = {1, 1}, paddings[] = {1, 1}, spreads[] = {1, 1};
    if (variant) {
        steps[0] = ONE_OF(1, 3), steps[1] = paddings[0] = 5, paddings[1] = ONE_OF(2, 5);
        spreads[0] = 2, spreads[1] = 4;
        for (int side = 0; side < 2; side++) {
            taps[side] = ONE_OF(1, 2, 3, 11);
            bool fits_a_pixel = (taps[side] - 1) * spreads[side] <= (int64_t)2 * paddings[side];
            image[side] = fits_a_pixel && ONE_OF(false, true) ? 1 : side ? 133 : 141;
        }
        image[2] = taps[2] = ONE_OF(1, 25), image[3] = 2, taps[3] = ONE_OF(1, 12);
    }
    tensor *w = operand(graph, type_at_hand, taps, (int[]){3, 2, 0, 1}),
           *x = operand(graph, GGML_TYPE_F32, image, (int[]){2, 0, 1, 3}),
           *y = ggml_conv_2d_direct(graph->nodes, w, x, steps[0], steps[1], paddings[0],
                                    paddings[1], spreads[0], spreads[1]);
    graph->tolerance = tolerance_of_sums();
    add_result(graph, ggml_reshape_1d(graph->nodes, y, ggml_nelements(y)));
}

START_TEST(taps_may_have_their_channels_first)
{
    enum { RUNS = 1 << 12 };
    ggml_backend_dev_t device = rig_load();
    type_at_hand = _i ? GGML_TYPE_F16 : GGML_TYPE_F32;
    if (test_depth() > 1)
        assert_equivalent(device, write_convolution, 0);
    for (int count = (int)test_depth(), i = 1; i <= count; i++)
        assert_equivalent(device, write_convolution, (int)(test_seed() % RUNS) * count + i);
}
END_TEST

/* ---- MUL_MAT of quantized weights with f16 --------------------------------------------------- */

/* Each matrix of w serves `served` of x's, along both outer sides. */
static const struct {
    int64_t k, batch[2], served[2];
    int order[GGML_MAX_DIMS];
} products[] = {
    {256, {1, 1}, {1, 1}, {0, 1, 2, 3}},    {256, {1, 1}, {2, 1}, {0, 1, 2, 3}},
    {256, {1, 1}, {1, 2}, {0, 1, 2, 3}},    {256, {3, 1}, {2, 1}, {0, 1, 2, 3}},
    {256, {3, 2}, {2, 2}, {0, 1, 2, 3}},    {1024, {3, 2}, {1, 1}, {0, 1, 2, 3}},
    {256, {1536, 1}, {1, 1}, {0, 1, 2, 3}}, {256, {2, 3}, {4, 2}, {0, 3, 2, 1}},
    {256, {2, 3}, {1, 1}, {0, 2, 1, 3}},    {256, {2, 3}, {1, 1}, {0, 1, 3, 2}},
};

static const int64_t row_counts[] = {1, 4, 8, 16};

static void write_product(test_graph *graph, int variant)
{
    enum { COLUMNS = 16 };
    const int at = variant % COUNT(products);
    const int64_t k = products[at].k, *batch = products[at].batch, *served = products[at].served;
    tensor *w = operand(graph, type_at_hand, (int64_t[]){k, COLUMNS, batch[0], batch[1]},
                        products[at].order),
           *x = operand(graph, GGML_TYPE_F16,
                        (int64_t[]){k, row_counts[variant / COUNT(products)], batch[0] * served[0],
                                    batch[1] * served[1]},
                        products[at].order);
    graph->tolerance = tolerance_of_sums();
    add_result(graph, ggml_mul_mat(graph->nodes, w, x));
}

/* The last ones came with later releases of ggml. */
static const clinear_type weight_types[] = {CLINEAR_Q8_0,  CLINEAR_Q4_0,    CLINEAR_Q4_1,
                                            CLINEAR_Q4_K,  CLINEAR_IQ2_XXS, CLINEAR_MXFP4,
                                            CLINEAR_NVFP4, CLINEAR_Q1_0,    CLINEAR_Q2_0};

static int weight_type_count(void)
{
    int count = 0;
    while (count < COUNT(weight_types) && weight_types[count] < GGML_TYPE_COUNT)
        count++;
    return count;
}

/* Shapes have programs of their own, so a run of depth 1 takes one. */
START_TEST(quantized_weights_take_an_x_of_f16)
{
    ggml_backend_dev_t device = rig_load();
    type_at_hand = (enum ggml_type)weight_types[_i];
    for (int count = COUNT(row_counts) * COUNT(products), i = 0; i < count; i++)
        if (test_depth() > 1 || i == (int)(test_seed() % (uint64_t)count))
            assert_equivalent(device, write_product, i);
}
END_TEST

/* ---- CPY within a type that has a codebook --------------------------------------------------- */

static void write_copies(test_graph *graph, int blocks)
{
    const int64_t sizes[] = {blocks * ggml_blck_size(type_at_hand), 3, 2, 4};
    graph->tolerance = 1e-12;
    for (int swaps = 0; swaps < 2; swaps++) {
        tensor *from = operand(graph, type_at_hand, sizes, (int[]){0, 1 + swaps, 2 - swaps, 3});
        add_result(graph,
                   ggml_cpy(graph->nodes, from,
                            ggml_new_tensor(graph->nodes, from->type, GGML_MAX_DIMS, sizes)));
    }
}

START_TEST(blocks_that_nothing_encodes_are_copied)
{
    static const enum ggml_type types[] = {GGML_TYPE_IQ2_XXS, GGML_TYPE_IQ2_XS, GGML_TYPE_IQ2_S,
                                           GGML_TYPE_IQ3_XXS, GGML_TYPE_IQ3_S,  GGML_TYPE_IQ1_S,
                                           GGML_TYPE_IQ1_M};
    ggml_backend_dev_t device = rig_load();
    for (int i = 0; i < COUNT(types); i++) {
        type_at_hand = types[i];
        for (int blocks = 1; blocks <= 3; blocks++)
            assert_equivalent(device, write_copies, blocks);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("equivalents");
    TCase *tests = rig_case(suite, "equivalents");
    add_sampled_loop(tests, taps_may_have_their_channels_first, 2, 2);
    add_sampled_loop(tests, quantized_weights_take_an_x_of_f16, weight_type_count(),
                     weight_type_count());
    add_shared_loop(tests, blocks_that_nothing_encodes_are_copied, 1);
    return suite;
}

/* The layers of speech, vision and diffusion models, and what ggml's own suite leaves out of their
 * operations. Needs a device. */
#include "driver/double.h"
#include "ggml/device.h"
#include "ggml/graphs.h"
#include "ggml/rig.h"
#include "op/context.h"
#include "support/device.h"

#include <math.h>
#include <stdlib.h>

typedef struct ggml_tensor tensor;

/* Its last side has the rows, which keeps a product's values near one. */
static tensor *weights(test_graph *graph, enum ggml_type type, int64_t a, int64_t b, int64_t c,
                       int64_t d)
{
    return ggml_reshape_4d(graph->nodes, add_weights(graph, type, a * b * c, d), a, b, c, d);
}

static tensor *image(test_graph *graph, int64_t wide, int64_t high, int64_t channels, int64_t count)
{
    return ggml_reshape_4d(graph->nodes,
                           add_input(graph, GGML_TYPE_F32, wide * high * channels * count, 1), wide,
                           high, channels, count);
}

static tensor *for_channels(test_graph *graph, const tensor *x)
{
    return weights(graph, GGML_TYPE_F32, 1, 1, x->ne[2], 1);
}

/* As one row, since a few neighbouring pixels may all be near zero. */
static void add_picture(test_graph *graph, tensor *x)
{
    add_result(graph, ggml_cont_1d(graph->nodes, x, ggml_nelements(x)));
}

/* Of all rows to all, with no mask. `positions` may be NULL. */
static tensor *attended(test_graph *graph, tensor *x, int64_t width, tensor *positions)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *normed = ggml_norm(nodes, x, 1e-5F), *heads[3];
    for (int i = 0; i < 3; i++) {
        heads[i] =
            ggml_reshape_3d(nodes, times_weights(graph, normed, 2 * width), width, 2, x->ne[1]);
        if (positions && i < 2)
            heads[i] = ggml_rope_multi(nodes, heads[i], positions, NULL, (int)width / 2,
                                       (int[]){(int)width / 4, (int)width / 4, 0, 0},
                                       GGML_ROPE_TYPE_VISION, 0, 1e4F, 1, 0, 1, 0, 0);
        heads[i] = ggml_permute(nodes, heads[i], 0, 2, 1, 3);
        heads[i] = i ? ggml_cast(nodes, heads[i], GGML_TYPE_F16) : heads[i];
    }
    tensor *result = ggml_flash_attn_ext(nodes, heads[0], heads[1], heads[2], NULL,
                                         1 / sqrtf((float)width), 0, 0);
    return ggml_add(
        nodes, times_weights(graph, ggml_reshape_2d(nodes, result, 2 * width, x->ne[1]), x->ne[0]),
        x);
}

static tensor *as_patches(test_graph *graph, tensor *x)
{
    return ggml_cont(graph->nodes,
                     ggml_transpose(graph->nodes, ggml_reshape_2d(graph->nodes, x,
                                                                  x->ne[0] * x->ne[1], x->ne[2])));
}

/* ---- Layers ---------------------------------------------------------------------------------- */

static void write_speech(test_graph *graph, int width)
{
    enum { FRAMES = 100, BANDS = 20, CHANNELS = 32 };
    struct ggml_context *nodes = graph->nodes;
    tensor *x = image(graph, FRAMES, BANDS, 1, 1);
    for (int step = 1; step <= 2; step++) {
        tensor *taps =
            ggml_reshape_3d(nodes, add_weights(graph, GGML_TYPE_F16, 3 * x->ne[1], CHANNELS), 3,
                            x->ne[1], CHANNELS);
        x = ggml_gelu(nodes, ggml_add(nodes, ggml_conv_1d_ph(nodes, taps, x, step, 1),
                                      weights(graph, GGML_TYPE_F32, 1, CHANNELS, 1, 1)));
    }
    x = attended(graph, ggml_cont(nodes, ggml_transpose(nodes, x)), width, NULL);
    add_picture(graph, ggml_pool_1d(nodes, ggml_cont(nodes, ggml_transpose(nodes, x)),
                                    GGML_OP_POOL_AVG, 2, 2, 0));
}

static void write_vision(test_graph *graph, int width)
{
    enum { PATCH = 4, ACROSS = 6, DOWN = 5, CHANNELS = 32 };
    struct ggml_context *nodes = graph->nodes;
    tensor *x = ggml_conv_2d(nodes, weights(graph, GGML_TYPE_F16, PATCH, PATCH, 3, CHANNELS),
                             image(graph, (int64_t)ACROSS * PATCH, (int64_t)DOWN * PATCH, 3, 1),
                             PATCH, PATCH, 0, 0, 1, 1);
    x = ggml_add(nodes, x,
                 ggml_interpolate(nodes, weights(graph, GGML_TYPE_F32, 8, 8, CHANNELS, 1), ACROSS,
                                  DOWN, CHANNELS, 1,
                                  GGML_SCALE_MODE_BILINEAR | GGML_SCALE_FLAG_ANTIALIAS));
    x = ggml_conv_2d_dw_direct(nodes, weights(graph, GGML_TYPE_F32, 3, 3, 1, CHANNELS), x, 1, 1, 1,
                               1, 1, 1);
    tensor *positions = as_indices(
        graph, add_input(graph, GGML_TYPE_I32, (int64_t)4 * ACROSS * DOWN, 1), ACROSS + 1);
    add_result(graph, attended(graph, as_patches(graph, x), width, positions));
}

static tensor *convolved(test_graph *graph, tensor *x, int64_t channels, bool is_direct)
{
    struct ggml_context *nodes = graph->nodes;
    x = ggml_silu_inplace(nodes, ggml_mul_inplace(nodes, ggml_group_norm(nodes, x, 4, 1e-6F),
                                                  for_channels(graph, x)));
    x = (is_direct ? ggml_conv_2d_direct : ggml_conv_2d)(
        nodes, weights(graph, GGML_TYPE_F16, 3, 3, x->ne[2], channels), x, 1, 1, 1, 1, 1, 1);
    return ggml_add_inplace(nodes, x, for_channels(graph, x));
}

/* The last group of the second norm is short. */
static void write_diffusion(test_graph *graph, int width)
{
    enum { SIDE = 5, CHANNELS = 16, SKIPPED = 7 };
    struct ggml_context *nodes = graph->nodes;
    tensor *time = ggml_timestep_embedding(nodes, ggml_arange(nodes, 981, 982, 1), CHANNELS, 10000),
           *x = convolved(graph, image(graph, SIDE, SIDE, CHANNELS, 1), CHANNELS, false);
    x = ggml_add(nodes, x, ggml_reshape_3d(nodes, time, 1, 1, CHANNELS));
    x = ggml_concat(nodes, ggml_upscale(nodes, x, 2, GGML_SCALE_MODE_NEAREST),
                    image(graph, (int64_t)2 * SIDE, (int64_t)2 * SIDE, SKIPPED, 1), 2);
    add_result(graph, attended(graph, as_patches(graph, convolved(graph, x, CHANNELS, true)), width,
                               NULL));
}

static const struct {
    graph_writer *write;
    int width; /* of a head */
} layers[] = {{write_speech, 64},
              {write_vision, 72},
              {write_vision, 80},
              {write_diffusion, 40},
              {write_diffusion, 160}};

static graph_writer *current;

static void write_scheduled(test_graph *graph, int variant)
{
    graph->is_scheduled = true, graph->tolerance = 1e-2; /* the CPU unfolds to f16 */
    current(graph, variant);
}

/* On the CPU's kernels, and on a GPU's. */
START_TEST(a_layer_stays_on_the_device)
{
    driver.type = _i % 2 ? CL_DEVICE_TYPE_GPU : 0;
    ggml_backend_dev_t device = rig_load();
    test_graph ours, oracle;
    current = layers[_i / 2].write;
    ck_assert(open_graph(&ours, device, write_scheduled, layers[_i / 2].width) &&
              open_graph(&oracle, cpu_device(), write_scheduled, layers[_i / 2].width));
    assert_graphs_agree(&ours, &oracle, 1);
    ck_assert_int_eq(ggml_backend_sched_get_n_splits(ours.scheduler), 1);
    ck_assert_uint_gt(driver.launches, 0);
    ASSERT_NO_COMPLAINT();
    close_graph(&ours), close_graph(&oracle);
}
END_TEST

/* ---- Convolution ----------------------------------------------------------------------------- */

static void write_large_convolution(test_graph *graph, int side)
{
    graph->tolerance = 1e-2;
    add_picture(graph, ggml_conv_2d(graph->nodes, weights(graph, GGML_TYPE_F16, 5, 5, 8, 40),
                                    image(graph, side, side, 8, 2), 1, 1, 2, 2, 1, 1));
}

/* Unfolded, the images take 1.3 MB. Without the fusion they are stored so. */
START_TEST(an_unfolded_image_may_outgrow_an_allocation)
{
    driver.allocation_bytes = 1 << 20;
    if (_i)
        setenv("CLINEAR_DISABLE", "unfolding", true);
    size_t launches = assert_runs_right(rig_load(), write_large_convolution, 40);
    ck_assert_msg(_i ? launches > 3 : launches <= 3, "%zu launches", launches);
    ASSERT_NO_COMPLAINT();
}
END_TEST

enum { IS_USUAL, IS_PERMUTED, UNFOLDED_IS_A_RESULT, HAS_ONE_TAP };
static ggml_backend_buffer_t arena; /* NULL leaves all to ggml's allocator */

static void lay_in_arena(tensor *node, size_t offset)
{
    if (arena)
        ggml_backend_tensor_alloc(arena, node,
                                  (char *)ggml_backend_buffer_get_base(arena) + offset);
}

/* As ggml's allocator may, it lays the result over the image, which is dead once it is unfolded. */
static void write_overlaid_convolution(test_graph *graph, int variant)
{
    enum { SIDE = 64, CHANNELS = 16 };
    const int taps = variant == HAS_ONE_TAP ? 1 : 3;
    struct ggml_context *nodes = graph->nodes;
    tensor *x = ggml_silu(nodes, image(graph, SIDE, SIDE / 2, CHANNELS, 2)),
           *permuted = ggml_permute(nodes, ggml_reshape_4d(nodes, x, SIDE, SIDE / 2, 2, CHANNELS),
                                    0, 1, 3, 2),
           *y = ggml_conv_2d(nodes, weights(graph, GGML_TYPE_F16, taps, taps, CHANNELS, CHANNELS),
                             variant == IS_PERMUTED ? permuted : x, 1, 1, taps / 2, taps / 2, 1, 1),
           *product = y->src[0]->view_src, *unfolded = product->src[0]->view_src;
    lay_in_arena(x, 0), lay_in_arena(product, 0), lay_in_arena(unfolded, ggml_nbytes(x));
    graph->tolerance = 1e-2;
    if (variant == UNFOLDED_IS_A_RESULT)
        add_result(graph, unfolded);
    add_picture(graph, y);
}

/* The image takes twice the scratch. Its unfolded form lies in several allocations, of which the
 * first has too little left for a copy. */
START_TEST(a_result_may_lie_over_its_image)
{
    driver.allocation_bytes = 400 << 10;
    setenv("CLINEAR_MEMORY_MIB", "4", true);
    ggml_backend_dev_t device = rig_load();
    test_graph ours, oracle;
    ck_assert(open_graph(&oracle, cpu_device(), write_overlaid_convolution, _i));
    arena = ggml_backend_buft_alloc_buffer(ggml_backend_dev_buffer_type(device), 1500 << 10);
    ck_assert(arena && open_graph(&ours, device, write_overlaid_convolution, _i));
    assert_graphs_agree(&ours, &oracle, 1);
    ck_assert_int_eq(strstr(rig_log, " unfold:") != NULL, _i >= UNFOLDED_IS_A_RESULT);
    ASSERT_NO_COMPLAINT();
    close_graph(&ours), close_graph(&oracle);
    ggml_backend_buffer_free(arena);
}
END_TEST

/* The scratch holds a part of the rounded image at a time. */
START_TEST(a_convolution_runs_on_tiles)
{
    setenv("CLINEAR_NUMERICS", "rounded", true);
    driver.type = CL_DEVICE_TYPE_GPU, driver.platform = "of an unknown GPU";
    ggml_backend_dev_t device = rig_load();
    rig_give_primitive(device, CLN_TILES);
    assert_runs_right(device, write_large_convolution, 40);
    ASSERT_LOGGED("F16 crew");
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(a_tuned_kernel_serves_a_convolution)
{
    ggml_backend_dev_t device = rig_load();
    plugin_device *own = device->context;
    ck_assert(plugin_device_open(own));
    const cln_job product = {
        CLN_PRODUCT, cln_format_of(CLINEAR_F16),     .m = 100, .n = 80, .k = 200,
        .batch = 1,  cln_numerics_get(own->numerics)};
    ASSERT_OK(cln_tuning_set(&own->context->preferences.tuning, &product, "simple", &error));
    assert_runs_right(device, write_large_convolution, 10);
    ASSERT_LOGGED("F16 simple");
}
END_TEST

/* The CPU takes only taps that are packed. */
static void write_channels_first(test_graph *graph, int packs)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *taps = ggml_permute(nodes, weights(graph, GGML_TYPE_F32, 4, 3, 2, 7), 2, 0, 1, 3),
           *x = ggml_permute(nodes, image(graph, 4, 9, 8, 2), 2, 0, 1, 3);
    add_picture(graph, ggml_conv_2d_direct(nodes, packs ? ggml_cont(nodes, taps) : taps, x, 2, 1, 1,
                                           3, 1, 2));
}

START_TEST(channels_may_come_first)
{
    test_graph ours, oracle;
    ck_assert(open_graph(&ours, rig_load(), write_channels_first, false) &&
              open_graph(&oracle, cpu_device(), write_channels_first, true));
    assert_graphs_agree(&ours, &oracle, 1);
    ASSERT_NO_COMPLAINT();
    close_graph(&ours), close_graph(&oracle);
}
END_TEST

/* ---- Edges ----------------------------------------------------------------------------------- */

/* Which pixel is nearest hangs on the last bit of a quotient. */
static void write_awkward_scales(test_graph *graph, int size)
{
    graph->tolerance = 1e-9;
    tensor *x = image(graph, size, 1, 1, 1);
    for (int wider = size + 1; wider < 5 * size; wider++)
        add_result(graph,
                   ggml_interpolate(graph->nodes, x, wider, 1, 1, 1, GGML_SCALE_MODE_NEAREST));
}

/* The rows' runs do not all fit the scratch at once, and ARGMAX has ties. */
static void write_sorts(test_graph *graph, int rows)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = ggml_cast(
        nodes, as_indices(graph, add_input(graph, GGML_TYPE_I32, 3001, rows), 3001), GGML_TYPE_F32);
    graph->tolerance = 1e-9;
    add_result(graph,
               ggml_cast(nodes, ggml_argsort(nodes, x, GGML_SORT_ORDER_DESC), GGML_TYPE_F32));
    add_result(graph,
               ggml_cast(nodes,
                         ggml_argmax(nodes, ggml_step(nodes, ggml_scale_bias(nodes, x, 1, -2900))),
                         GGML_TYPE_F32));
}

START_TEST(an_edge_falls_as_on_the_cpu)
{
    setenv("CLINEAR_MEMORY_MIB", "8", true);
    assert_runs_right(rig_load(), _i ? write_sorts : write_awkward_scales, 21);
    ASSERT_NO_COMPLAINT();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("encoders");
    add_shared_loop(rig_case(suite, "layers"), a_layer_stays_on_the_device, 2 * COUNT(layers));
    TCase *tests = rig_case(suite, "kernels");
    add_shared_loop(tests, an_unfolded_image_may_outgrow_an_allocation, 2);
    add_shared_loop(tests, a_convolution_runs_on_tiles, 1);
    add_shared_loop(tests, a_tuned_kernel_serves_a_convolution, 1);
    add_shared_loop(tests, channels_may_come_first, 1);
    add_shared_loop(tests, an_edge_falls_as_on_the_cpu, 2);
    add_shared_loop(rig_case(suite, "overlaps"), a_result_may_lie_over_its_image, HAS_ONE_TAP + 1);
    return suite;
}

/* Fusing, replaying, and tensors that span allocations. Needs a device. */
#include "driver/double.h"
#include "ggml/device.h"
#include "ggml/graphs.h"
#include "ggml/rig.h"
#include "support/device.h"

#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { WIDTH = 160, MIB = 1 << 20 };

static ggml_backend_dev_t cpu(void)
{
    return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
}

static struct ggml_tensor *times_weights(test_graph *graph, struct ggml_tensor *x, int64_t n)
{
    return ggml_mul_mat(graph->nodes, add_weights(graph, GGML_TYPE_F32, x->ne[0], n), x);
}

/* ---- A whole layer --------------------------------------------------------------------------- */

/* The tokens take each strategy of attention and of experts. */
static const struct {
    driver_double device;
    int tokens;
} layers[] = {
    {.tokens = 1},
    {.tokens = 19},
    {{.type = CL_DEVICE_TYPE_GPU}, 3},
    {{.type = CL_DEVICE_TYPE_GPU, .platform = "NVIDIA"}, 1},
    {{.type = CL_DEVICE_TYPE_GPU, .platform = "NVIDIA"}, 35},
    {{.type = CL_DEVICE_TYPE_GPU, .group_size = 1, .local_bytes = 1024}, 17},
};

START_TEST(a_layer_runs)
{
    driver = layers[_i].device;
    assert_runs_right(rig_load(), write_layer, layers[_i].tokens);
    ASSERT_NO_COMPLAINT();
    ck_assert_uint_le(driver.most_groups, 65535);
}
END_TEST

/* On the portable definition, where the device has no tiles of its own. */
START_TEST(attention_runs_by_tiles)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_GPU, .platform = "NVIDIA"};
    ggml_backend_dev_t device = rig_load();
    plugin_device *own = device->context;
    ck_assert(plugin_device_open(own));
    own->limits.tiles = own->limits.tiles ? own->limits.tiles : "portable";
    assert_runs_right(device, write_layer, (int[]){1, 3, 35}[_i]);
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* ---- Fusions --------------------------------------------------------------------------------- */

enum { PLAIN, KEPT, READ_TWICE, LIES_ON_X, HAZARDS };

static void endanger(test_graph *graph, struct ggml_tensor *skipped, struct ggml_tensor *last,
                     int hazard)
{
    add_result(graph, last);
    if (hazard == KEPT)
        add_result(graph, skipped);
    if (hazard == READ_TWICE)
        add_result(graph, ggml_neg(graph->nodes, skipped));
}

static void write_gate(test_graph *graph, int hazard)
{
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, WIDTH, 1);
    ggml_set_output(x); /* or ggml would lay the result on it */
    struct ggml_tensor *gate = times_weights(graph, x, WIDTH), *up = times_weights(graph, x, WIDTH);
    endanger(graph, gate, ggml_swiglu_split(graph->nodes, gate, up), hazard);
}

static void write_residual(test_graph *graph, int hazard)
{
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, WIDTH, 1),
                       *product = times_weights(graph, x, WIDTH);
    endanger(graph, product,
             ggml_add(graph->nodes, product, add_input(graph, GGML_TYPE_F32, WIDTH, 1)), hazard);
}

static void write_norm(test_graph *graph, int hazard)
{
    struct ggml_tensor *norm =
        ggml_rms_norm(graph->nodes, add_input(graph, GGML_TYPE_F32, WIDTH, 9), 1e-5F);
    endanger(graph, norm, ggml_mul(graph->nodes, norm, add_weights(graph, GGML_TYPE_F32, WIDTH, 1)),
             hazard);
}

static void write_heads(test_graph *graph, int hazard)
{
    enum { TOKENS = 9 };
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, WIDTH, TOKENS);
    struct ggml_tensor *norm =
        ggml_rms_norm(graph->nodes, ggml_reshape_3d(graph->nodes, x, WIDTH, 1, TOKENS), 1e-5F);
    struct ggml_tensor *positions = add_weights(graph, GGML_TYPE_I32, TOKENS, 1);
    endanger(graph, norm, ggml_rope(graph->nodes, norm, positions, WIDTH, GGML_ROPE_TYPE_NEOX),
             hazard);
}

static void write_gated_norm(test_graph *graph, int hazard)
{
    enum { HEADS = 2 };
    struct ggml_context *nodes = graph->nodes;
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, WIDTH, HEADS);
    struct ggml_tensor *norm = ggml_mul(nodes, ggml_rms_norm(nodes, x, 1e-5F),
                                        add_weights(graph, GGML_TYPE_F32, WIDTH, 1));
    struct ggml_tensor *product =
        times_weights(graph, add_input(graph, GGML_TYPE_F32, WIDTH, 1), ggml_nelements(x));
    struct ggml_tensor *gate = ggml_silu(nodes, ggml_reshape_2d(nodes, product, WIDTH, HEADS));
    endanger(graph, gate, ggml_mul(nodes, norm, gate), hazard);
}

typedef struct {
    int64_t taps;
    size_t cell, skipped; /* the cell that is read is 1; `skipped` is of values before the kept */
    bool as_in_mamba;     /* with a bias, and a product that has other readers */
    bool shares_view;     /* the kept values are cut from a view that has another reader */
    size_t launches;
} sliding;

static void add_sliding(test_graph *graph, sliding is, int hazard)
{
    struct ggml_context *nodes = graph->nodes;
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, WIDTH, 1);
    struct ggml_tensor *cache = add_weights(graph, GGML_TYPE_F32, (is.taps - 1) * WIDTH, 3);
    struct ggml_tensor *past = ggml_get_rows(nodes, cache, add_weights(graph, GGML_TYPE_I32, 1, 1));
    struct ggml_tensor *product = times_weights(graph, x, is.as_in_mamba ? WIDTH + 8 : WIDTH);
    struct ggml_tensor *fresh =
        is.as_in_mamba ? ggml_view_1d(nodes, product, WIDTH, 8 * sizeof(float)) : product;
    struct ggml_tensor *joined = ggml_concat(
        nodes, ggml_reshape_2d(nodes, past, is.taps - 1, WIDTH), ggml_transpose(nodes, fresh), 0);
    struct ggml_tensor *whole = is.shares_view ? ggml_reshape(nodes, joined, joined) : joined;
    struct ggml_tensor *kept =
        ggml_view_2d(nodes, whole, is.taps - 1, WIDTH, joined->nb[1], is.skipped * sizeof(float));
    add_step(graph, ggml_cpy(nodes, kept,
                             ggml_view_1d(nodes, cache, cache->ne[0], is.cell * cache->nb[1])));
    struct ggml_tensor *sum =
        ggml_ssm_conv(nodes, joined, add_weights(graph, GGML_TYPE_F32, is.taps, WIDTH));
    if (is.as_in_mamba)
        sum = ggml_add(nodes, sum, add_weights(graph, GGML_TYPE_F32, WIDTH, 1));
    endanger(graph, joined, ggml_silu(nodes, sum), hazard);
    add_result(graph, ggml_view_tensor(nodes, cache));
    if (is.as_in_mamba)
        add_result(graph, product);
    if (is.shares_view)
        add_result(graph, ggml_sqr(nodes, whole));
}

static const sliding slidings[] = {
    {4, 1, 1, .launches = 2},
    {4, 2, 1, .as_in_mamba = true, .launches = 2},
    {3, 1, 1, .as_in_mamba = true, .launches = 2},
    {2, 0, 1, .launches = 2},
    {5, 1, 1, .launches = 5},
    {4, 1, 0, .launches = 5},
    {4, 1, 1, .shares_view = true, .launches = 6},
};

static void write_sliding(test_graph *graph, int hazard)
{
    add_sliding(graph, slidings[0], hazard);
}

static void write_any_sliding(test_graph *graph, int index)
{
    add_sliding(graph, slidings[index], PLAIN);
}

START_TEST(a_convolution_slides_along_its_cache)
{
    ck_assert_uint_eq(assert_runs_right(rig_load(), write_any_sliding, _i), slidings[_i].launches);
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* With their launches. */
static const struct {
    graph_writer *write;
    size_t fused, apart;
} fusions[] = {{write_gate, 1, 3},  {write_residual, 1, 2},   {write_norm, 1, 2},
               {write_heads, 1, 2}, {write_gated_norm, 2, 4}, {write_sliding, 2, 5}};

/* Gives the first result a place that begins within x's, as ggml may once x has been read. */
static ggml_backend_buffer_t lay_on_x(test_graph *graph)
{
    struct ggml_tensor *x = graph->sources[0], *result = graph->results[0];
    size_t shift = ggml_backend_get_alignment(graph->backend);
    ggml_backend_buffer_t buffer = ggml_backend_alloc_buffer(graph->backend, 2 * ggml_nbytes(x));
    char *base = ggml_backend_buffer_get_base(buffer);
    for (struct ggml_tensor *at = ggml_get_first_tensor(graph->nodes); at;
         at = ggml_get_next_tensor(graph->nodes, at))
        if (at == x || at->view_src == x)
            at->buffer = buffer, at->data = base;
    result->buffer = buffer, result->data = base + shift;
    return buffer;
}

START_TEST(a_fusion_gives_way_to_each_hazard)
{
    test_graph ours, oracle;
    graph_writer *write = fusions[_i].write;
    ggml_backend_dev_t device = rig_load();
    ck_assert_uint_eq(assert_runs_right(device, write, KEPT), fusions[_i].apart);
    ck_assert_uint_eq(assert_runs_right(device, write, READ_TWICE), fusions[_i].apart + 1);

    ck_assert(open_graph(&ours, device, write, PLAIN) && open_graph(&oracle, cpu(), write, PLAIN));
    ggml_backend_buffer_t shared = lay_on_x(&ours);
    assert_graphs_agree(&ours, &oracle, 1);
    ggml_backend_buffer_free(shared);
    close_graph(&ours), close_graph(&oracle);
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(a_fusion_saves_launches)
{
    driver.type = CL_DEVICE_TYPE_GPU;
    ck_assert_uint_eq(assert_runs_right(rig_load(), fusions[_i].write, PLAIN), fusions[_i].fused);
}
END_TEST

/* ---- Replaying ------------------------------------------------------------------------------- */

static void write_scale(test_graph *graph, int factor)
{
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, WIDTH, 1);
    add_result(graph, ggml_scale(graph->nodes, times_weights(graph, x, WIDTH), (float)factor));
}

START_TEST(a_graph_is_compiled_once_until_it_changes)
{
    test_graph ours, oracle, changed;
    ck_assert(open_graph(&ours, rig_load(), write_scale, 2) &&
              open_graph(&oracle, cpu(), write_scale, 2) &&
              open_graph(&changed, cpu(), write_scale, 3));
    assert_graphs_agree(&ours, &oracle, 1);
    size_t kernels = driver.kernels;
    assert_graphs_agree(&ours, &oracle, 2);
    ck_assert_uint_eq(driver.kernels, kernels);

    memcpy(ours.results[0]->op_params, changed.results[0]->op_params, GGML_MAX_OP_PARAMS);
    assert_graphs_agree(&ours, &changed, 3);
    close_graph(&ours), close_graph(&oracle), close_graph(&changed);
}
END_TEST

/* ---- Small allocations ----------------------------------------------------------------------- */

/* The logits and their weights are larger than an allocation, and the results after them meet its
 * borders. */
static void write_logits(test_graph *graph, int vocabulary)
{
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, 32, 40);
    add_result(graph, times_weights(graph, x, vocabulary));
    for (int i = 0; i < 3; i++)
        add_result(graph, ggml_neg(graph->nodes, times_weights(graph, x, 700 + 200 * i)));
}

START_TEST(tensors_span_allocations)
{
    driver.allocation_bytes = MIB / 4;
    assert_runs_right(rig_load(), write_logits, 1701 + 100 * _i);
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(bytes_are_set_copied_and_read_across_allocations)
{
    enum {
        ROW = 1001,
        ROWS = 200,
        BYTES = sizeof(float) * ROW * ROWS,
        FIRST = 13,
        CLEARED = BYTES / 2
    };
    static char wanted[BYTES], got[BYTES];
    driver.allocation_bytes = MIB / 4;
    struct ggml_context *tensors =
        ggml_init((struct ggml_init_params){.mem_size = MIB, .no_alloc = true});
    struct ggml_tensor *from = ggml_new_tensor_2d(tensors, GGML_TYPE_F32, ROW, ROWS),
                       *to = ggml_dup_tensor(tensors, from);
    ggml_backend_buffer_t buffer =
        ggml_backend_alloc_ctx_tensors_from_buft(tensors, ggml_backend_dev_buffer_type(rig_load()));
    random_bytes(&(random_state){1}, wanted, BYTES);
    ggml_backend_tensor_set(from, wanted, 0, BYTES);
    ggml_backend_tensor_memset(from, 7, FIRST, CLEARED);
    memset(wanted + FIRST, 7, CLEARED);
    ggml_backend_tensor_copy(from, to);
    ggml_backend_tensor_get(to, got, 0, BYTES);
    ck_assert(memcmp(got, wanted, BYTES) == 0);

    ggml_backend_buffer_clear(buffer, 9);
    ggml_backend_tensor_get(to, got, 0, BYTES);
    ck_assert(memcmp(got, memset(wanted, 9, BYTES), BYTES) == 0);
    ggml_backend_buffer_free(buffer);
    ggml_free(tensors);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graphs");
    TCase *tests = rig_case(suite, "kernels");
    add_shared_loop(tests, a_layer_runs, COUNT(layers));
    add_shared_loop(tests, attention_runs_by_tiles, 3);
    add_shared_loop(tests, a_convolution_slides_along_its_cache, COUNT(slidings));
    add_shared_loop(tests, a_fusion_saves_launches, COUNT(fusions));
    tests = rig_case(suite, "graphs");
    add_shared_loop(tests, a_fusion_gives_way_to_each_hazard, COUNT(fusions));
    add_shared_loop(tests, a_graph_is_compiled_once_until_it_changes, 1);
    add_shared_loop(tests, tensors_span_allocations, 4);
    add_shared_loop(tests, bytes_are_set_copied_and_read_across_allocations, 1);
    return suite;
}

/* A whole layer, replaying, and tensors that span allocations. Needs a device. */
#include "driver/double.h"
#include "ggml/device.h"
#include "ggml/graphs.h"
#include "ggml/rig.h"
#include "op/context.h"
#include "support/device.h"

#include <stdlib.h>

enum { WIDTH = 160, MIB = 1 << 20 };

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

enum { K = 128, PROMPT_TOKENS = 67 };

/* Joined, gated and routed products of a prompt, and the residual, also in place. */
static void write_prompt(test_graph *graph, int tokens)
{
    enum { EXPERTS = 2 };
    struct ggml_context *nodes = graph->nodes;
    struct ggml_tensor *x = add_result(graph, add_input(graph, GGML_TYPE_F32, K, tokens)), *pair[2];
    struct ggml_tensor *positions = add_weights(graph, GGML_TYPE_I32, tokens, 1);
    graph->tolerance = 2e-2; /* the CPU rounds x to 8 bits */
    for (int i = 0; i < 2; i++)
        pair[i] = ggml_mul_mat(nodes, add_weights(graph, GGML_TYPE_Q8_0, K, K), x);
    for (int i = 0; i < 2; i++)
        add_result(graph, ggml_rope(nodes, ggml_reshape_3d(nodes, pair[i], K / 2, 2, tokens),
                                    positions, K / 2, 0));
    for (int i = 0; i < 2; i++)
        pair[i] = ggml_mul_mat(nodes, add_weights(graph, GGML_TYPE_Q8_0, K, K), x);
    struct ggml_tensor *y = ggml_swiglu_split(nodes, pair[0], pair[1]);
    add_result(
        graph,
        ggml_add(nodes, ggml_mul_mat(nodes, add_weights(graph, GGML_TYPE_Q8_0, K, K), y), x));
    add_result(graph,
               ggml_add_inplace(nodes, add_step(graph, ggml_sqr(nodes, x)),
                                ggml_mul_mat(nodes, add_weights(graph, GGML_TYPE_Q8_0, K, K), y)));

    /* x changes between two products, so the second must pack it again. */
    struct ggml_tensor *changed = ggml_scale(nodes, x, 2),
                       *w = add_weights(graph, GGML_TYPE_Q8_0, K, K);
    add_result(graph, ggml_mul_mat(nodes, w, changed));
    add_result(graph, ggml_mul_mat(nodes, w, ggml_scale_inplace(nodes, changed, -1)));

    struct ggml_tensor *ids =
        as_indices(graph, add_weights(graph, GGML_TYPE_I32, 1, tokens), EXPERTS);
    struct ggml_tensor *stack =
        add_source(graph, ggml_new_tensor_3d(graph->weights, GGML_TYPE_Q8_0, K, K, EXPERTS));
    add_result(graph, ggml_mul_mat_id(nodes, stack, ggml_reshape_3d(nodes, x, K, 1, tokens), ids));
}

/* With one crew along k, each lane stores its own outputs. */
#define LONE_CREW "crew:lanes=4x16x1,each=4x4,depth=64"

static const struct {
    const char *device_name;
    cln_primitive primitive;
    const char *logged, *tuned;
} rounders[] = {{NULL, CLN_TILES, .logged = "Q8_0 crew"},
                {NULL, CLN_TILES, "Q8_0 " LONE_CREW, .tuned = LONE_CREW},
                {NULL, CLN_DOT, .logged = "Q8_0 quilt"},
                {"Mali-G52", CLN_FMA16, .logged = "Q8_0 patch"}};

static void tune_prompt(plugin_device *device, const char *kernel)
{
    const cln_job product = {
        CLN_PRODUCT, cln_format_of(CLINEAR_Q8_0),      .m = PROMPT_TOKENS, .n = K, .k = K,
        .batch = 1,  cln_numerics_get(CLINEAR_ROUNDED)};
    ASSERT_OK(cln_tuning_set(&device->context->preferences.tuning, &product, kernel, &error));
}

START_TEST(a_prompt_is_packed_and_rounded)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_GPU, .name = rounders[_i].device_name};
    if (driver.name)
        driver.platform = "any";
    unsetenv("CLINEAR_NUMERICS");
    ggml_backend_dev_t device = rig_load();
    rig_give_primitive(device, rounders[_i].primitive);
    if (rounders[_i].tuned)
        tune_prompt(device->context, rounders[_i].tuned);
    assert_runs_right(device, write_prompt, PROMPT_TOKENS);
    ASSERT_LOGGED(rounders[_i].logged);
    ASSERT_NO_COMPLAINT();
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
              open_graph(&oracle, cpu_device(), write_scale, 2) &&
              open_graph(&changed, cpu_device(), write_scale, 3));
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

/* As in whisper.cpp: one nameless tensor for all layers, used through small views. One of those
 * crosses the border between two allocations. */
static void write_cache(test_graph *graph, int is_scheduled)
{
    enum { CELLS = 60, LAYERS = 9, LENGTH = CELLS * WIDTH };
    struct ggml_context *nodes = graph->nodes;
    struct ggml_tensor *cache = add_weights(graph, GGML_TYPE_F32, (int64_t)LENGTH * LAYERS, 1);
    graph->is_scheduled = is_scheduled;
    for (size_t layer = 0; layer < LAYERS; layer++) {
        struct ggml_tensor *keys = ggml_view_2d(nodes, cache, WIDTH, CELLS, sizeof(float) * WIDTH,
                                                sizeof(float) * LENGTH * layer);
        add_step(graph, ggml_cpy(nodes, add_input(graph, GGML_TYPE_F32, WIDTH, CELLS), keys));
        add_result(graph, ggml_mul_mat(nodes, keys, add_input(graph, GGML_TYPE_F32, WIDTH, 1)));
    }
}

START_TEST(a_cache_may_outgrow_an_allocation)
{
    driver.allocation_bytes = MIB / 4;
    assert_runs_right(rig_load(), write_cache, _i);
    ck_assert(rig_detours == 1 || rig_detours == 2); /* for the view that is cut */
}
END_TEST

/* Views of one tensor that lie in different allocations meet in a formula, and in heads. */
static void write_far_views(test_graph *graph, int is_scheduled)
{
    enum { ROWS = 900, TOKENS = 2 };
    struct ggml_context *nodes = graph->nodes;
    struct ggml_tensor *table = add_weights(graph, GGML_TYPE_F32, WIDTH, ROWS), *ends[2];
    struct ggml_tensor *positions = add_weights(graph, GGML_TYPE_I32, TOKENS, 1);
    graph->is_scheduled = is_scheduled;
    for (size_t i = 0; i < 2; i++) {
        ends[i] = ggml_view_3d(nodes, table, WIDTH, 1, TOKENS, table->nb[1], table->nb[1],
                               i * (ROWS - TOKENS) * table->nb[1]);
        add_result(graph, ggml_rope(nodes, ends[i], positions, WIDTH, 0));
    }
    add_result(graph, ggml_sub(nodes, ends[0], ends[1]));
}

START_TEST(views_of_one_tensor_may_lie_in_different_allocations)
{
    driver.allocation_bytes = MIB / 4;
    ck_assert_uint_gt(assert_runs_right(rig_load(), write_far_views, _i), 0);
    ck_assert_uint_eq(rig_detours, 0);
}
END_TEST

static void write_long_attention(test_graph *graph, int by_flash)
{
    enum { HEAD = 32, TOKENS = 70, CELLS = 2048 };
    struct ggml_context *nodes = graph->nodes;
    struct ggml_tensor *q = add_input(graph, GGML_TYPE_F32, HEAD, TOKENS),
                       *k = add_weights(graph, GGML_TYPE_F16, HEAD, CELLS);
    graph->is_scheduled = true;
    graph->tolerance = 2e-2;
    if (by_flash)
        add_result(graph,
                   ggml_flash_attn_ext(nodes, q, k, k,
                                       add_input(graph, GGML_TYPE_F16, CELLS, TOKENS), 30, 0, 0));
    else
        add_result(
            graph,
            ggml_soft_max(
                nodes, ggml_mul_mat(nodes, ggml_view_2d(nodes, k, HEAD, CELLS, k->nb[1], 0), q)));
}

/* --fit counts on memory that grows evenly with the context, and with no leap. */
START_TEST(a_mask_may_outgrow_an_allocation_but_scores_may_not)
{
    driver.allocation_bytes = MIB / 4;
    size_t launches = assert_runs_right(rig_load(), write_long_attention, _i);
    ck_assert_int_eq(launches > 0, _i);
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* As in llama.cpp: views of each stream follow K and V, and state is saved and restored through
 * them. */
START_TEST(the_views_of_a_large_cache_have_a_place)
{
    enum { CELLS = 900, STREAMS = 2 };
    driver.allocation_bytes = MIB / 4;
    struct ggml_context *tensors =
        ggml_init((struct ggml_init_params){.mem_size = MIB, .no_alloc = true});
    struct ggml_tensor *caches[2], *views[2 * STREAMS];
    for (int i = 0; i < 2; i++)
        caches[i] = ggml_set_name(ggml_new_tensor_3d(tensors, GGML_TYPE_F16, WIDTH, CELLS, STREAMS),
                                  _i ? "cache_k_l0" : "k");
    for (size_t i = 0; i < COUNT(views); i++)
        views[i] = ggml_view_2d(tensors, caches[i % 2], WIDTH, CELLS, caches[0]->nb[1],
                                i / 2 * caches[0]->nb[2]);
    ggml_backend_buffer_t buffer =
        ggml_backend_alloc_ctx_tensors_from_buft(tensors, ggml_backend_dev_buffer_type(rig_load()));
    ck_assert_int_eq(ggml_backend_buffer_is_host(caches[1]->buffer), _i);

    char state[] = "the last cell's state", back[sizeof state] = "";
    size_t offset = ggml_nbytes(views[0]) - sizeof state;
    ggml_backend_tensor_set(views[0], state, offset, sizeof state);
    ggml_backend_tensor_copy(views[0], views[3]);
    ggml_backend_tensor_get(caches[1], back, caches[1]->nb[2] + offset, sizeof state);
    ck_assert_str_eq(back, state);
    ggml_backend_buffer_free(buffer);
    ggml_free(tensors);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graphs");
    TCase *tests = rig_case(suite, "kernels");
    add_shared_loop(tests, a_layer_runs, COUNT(layers));
    tests = rig_case(suite, "graphs");
    add_sampled_loop(tests, a_prompt_is_packed_and_rounded, COUNT(rounders), COUNT(rounders));
    add_shared_loop(tests, a_graph_is_compiled_once_until_it_changes, 1);
    add_shared_loop(tests, tensors_span_allocations, 4);
    add_shared_loop(tests, bytes_are_set_copied_and_read_across_allocations, 1);
    add_shared_loop(tests, a_cache_may_outgrow_an_allocation, 2);
    add_shared_loop(tests, views_of_one_tensor_may_lie_in_different_allocations, 1);
    add_shared_loop(tests, a_mask_may_outgrow_an_allocation_but_scores_may_not, 2);
    add_shared_loop(tests, the_views_of_a_large_cache_have_a_place, 2);
    return suite;
}

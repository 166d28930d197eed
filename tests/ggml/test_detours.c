/* Nodes that the plug-in has no kernel for, or that lie between it and the CPU. Needs a device. */
#include "driver/double.h"
#include "files/scratch.h"
#include "ggml/graphs.h"
#include "ggml/rig.h"
#include "support/device.h"

#include <stdlib.h>

enum { WIDTH = 64, TOKENS = 2 };

static struct ggml_tensor *on_device(test_graph *graph)
{
    return times_weights(graph, add_input(graph, GGML_TYPE_F32, WIDTH, TOKENS), WIDTH);
}

static struct ggml_tensor *host_weights(test_graph *graph, int64_t n)
{
    return add_source(graph, ggml_new_tensor_2d(graph->host_weights, GGML_TYPE_F32, WIDTH, n));
}

/* ---- Writing in place ------------------------------------------------------------------------ */

enum { CACHE, OUR_RESULT, INPUT, CPU_OPERATION, CPU_PRODUCT, TARGETS };
enum { FILL, SET_ROWS, CPU_WRITER, HOST_ADDEND, WRITERS };

static struct ggml_tensor *target_of(test_graph *graph, int target)
{
    switch (target) {
    case CACHE:
        return add_weights(graph, GGML_TYPE_F32, WIDTH, TOKENS);
    case INPUT:
        return add_input(graph, GGML_TYPE_F32, WIDTH, TOKENS);
    case CPU_OPERATION:
        return only_for_cpu(graph, on_device(graph), false);
    case CPU_PRODUCT:
        return ggml_mul_mat(graph->nodes, host_weights(graph, WIDTH), on_device(graph));
    default:
        return on_device(graph);
    }
}

static struct ggml_tensor *written(test_graph *graph, struct ggml_tensor *target, int writer)
{
    struct ggml_context *nodes = graph->nodes;
    switch (writer) {
    case FILL:
        return ggml_fill_inplace(nodes, target, 3);
    case SET_ROWS: {
        struct ggml_tensor *row = ggml_view_1d(nodes, on_device(graph), WIDTH, 0);
        return ggml_set_rows(nodes, target, row, add_weights(graph, GGML_TYPE_I32, 1, 1));
    }
    case CPU_WRITER:
        return only_for_cpu(graph, target, true);
    default:
        return ggml_add_inplace(nodes, target, host_weights(graph, 1));
    }
}

/* The device then reads what was written, both as it is and through a view. */
static void write_in_place(test_graph *graph, int variant)
{
    graph->is_scheduled = true;
    struct ggml_tensor *x = written(graph, target_of(graph, variant % TARGETS), variant / TARGETS);
    add_result(graph, times_weights(graph, ggml_reshape(graph->nodes, x, x), WIDTH));
    add_result(graph, times_weights(graph, x, WIDTH));
}

START_TEST(any_node_may_write_any_target_in_place)
{
    ggml_backend_dev_t device = rig_load();
    for (int variant = 0; variant < TARGETS * WRITERS; variant++)
        assert_runs_right(device, write_in_place, variant);
    ck_assert_uint_eq(rig_complaints, 0);
}
END_TEST

/* ggml clears a hybrid's state so. */
START_TEST(a_cache_is_filled_on_the_device)
{
    assert_runs_right(rig_load(), write_in_place, FILL * TARGETS + CACHE);
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* As llama.cpp masks groups of experts. */
START_TEST(a_result_of_the_cpu_is_written_there)
{
    assert_runs_right(rig_load(), write_in_place, SET_ROWS * TARGETS + CPU_OPERATION);
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* ---- Leaving operations to the CPU ----------------------------------------------------------- */

static void write_scheduled_layer(test_graph *graph, int tokens)
{
    write_layer(graph, tokens);
    graph->is_scheduled = true;
}

/* With the detours that they take: only the cache cannot be moved. */
static const struct {
    const char *names;
    size_t detours;
} disabled[] = {{"SET_ROWS", 2},
                {"MUL_MAT", 0},
                {"MUL_MAT_ID,ARGSORT", 0},
                {"ROPE,SOFT_MAX,add", 0},
                {"FLASH_ATTN_EXT,RMS_NORM,SWIGLU", 0}};

START_TEST(any_operation_may_be_disabled)
{
    setenv("CLINEAR_DISABLE", disabled[_i].names, true);
    assert_runs_right(rig_load(), write_scheduled_layer, 1);
    ck_assert_uint_eq(rig_detours, disabled[_i].detours);
}
END_TEST

START_TEST(what_does_not_build_runs_on_the_cpu)
{
    driver = (driver_double){.sabotaged = _i ? "#define" : "attend_",
                             .sabotage_code = CL_BUILD_PROGRAM_FAILURE};
    ck_assert_ptr_nonnull(freopen("errors", "w", stderr));
    unsetenv("CLINEAR_CACHE_DIR"), unsetenv("XDG_CACHE_HOME"), unsetenv("HOME");
    size_t launches = assert_runs_right(rig_load(), write_layer, 1);
    ck_assert_int_eq(launches == 0, _i);
    fflush(stderr);
    ck_assert_ptr_nonnull(strstr(read_text("errors"), "falls back on the CPU"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("detours");
    TCase *tests = rig_case_with_files(suite, "detours");
    tcase_add_test(tests, any_node_may_write_any_target_in_place);
    tcase_add_test(tests, a_cache_is_filled_on_the_device);
    tcase_add_test(tests, a_result_of_the_cpu_is_written_there);
    tcase_add_loop_test(tests, any_operation_may_be_disabled, 0, COUNT(disabled));
    tcase_add_loop_test(tests, what_does_not_build_runs_on_the_cpu, 0, 2);
    return suite;
}

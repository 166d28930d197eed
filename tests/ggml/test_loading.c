/* When the plug-in loads, which weights it takes, and how it fails. Needs a device. */
#include "driver/double.h"
#include "files/scratch.h"
#include "ggml/device.h"
#include "ggml/graphs.h"
#include "ggml/rig.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { K = 256, MIB = 1 << 20, ROWS_PER_MIB = MIB / (K * sizeof(float)) };

static void keep_stderr(void)
{
    ck_assert_ptr_nonnull(freopen("errors", "w", stderr));
}

static void assert_told(const char *words)
{
    fflush(stderr);
    ck_assert_msg(strstr(read_text("errors"), words), "\"%s\" is not in: %s", words,
                  read_text("errors"));
}

/* For tensors that have no data. */
static struct ggml_context *new_nodes(void)
{
    return ggml_init((struct ggml_init_params){.mem_size = MIB, .no_alloc = true});
}

/* ---- Loading --------------------------------------------------------------------------------- */

static bool has_gpu(void)
{
    clinear_devices *devices;
    size_t index;
    ASSERT_OK(clinear_devices_list(&devices, &error));
    bool found = clinear_devices_choose(devices, "gpu", &index, NULL) == CLINEAR_OK;
    clinear_devices_free(devices);
    return found;
}

START_TEST(only_a_gpu_is_taken_unasked)
{
    unsetenv("CLINEAR_DEVICE");
    ck_assert_int_eq(rig_try_load() != NULL, has_gpu());
    if (has_gpu())
        ASSERT_LOGGED("with room for");
    else
        assert_told("standing aside");
}
END_TEST

static const struct {
    const char *name, *value;
} wrong_settings[] = {
    {"CLINEAR_NUMERICS", "best"},
    {"CLINEAR_DEVICE", "no such device"},
    {"CLINEAR_DEVICE", "0,99"},
    {"CLINEAR_DISABLE", "ROPE,ROEP"},
    {"CLINEAR_MEMORY_MIB", "2G"},
    {"CLINEAR_MEMORY_MIB", "-1"},
    {"CLINEAR_MEMORY_MIB", "99999999999999999999"},
};

START_TEST(a_wrong_setting_is_named)
{
    setenv(wrong_settings[_i].name, wrong_settings[_i].value, true);
    ck_assert(!rig_try_load());
    assert_told(wrong_settings[_i].name);
}
END_TEST

START_TEST(a_dotless_i_changes_no_name)
{
    if (!setlocale(LC_ALL, "tr_TR.UTF-8"))
        ck_assert_msg(!getenv("CI"), "the Turkish locale is missing");
    setenv("CLINEAR_DISABLE", "FUSION,div,silu", true);
    ggml_backend_dev_t device = rig_load();
    struct ggml_context *nodes = new_nodes();
    struct ggml_tensor *x = ggml_new_tensor_1d(nodes, GGML_TYPE_F32, K);
    ck_assert(!ggml_backend_dev_supports_op(device, ggml_div(nodes, x, x)));
    ck_assert(!ggml_backend_dev_supports_op(device, ggml_silu(nodes, x)));
    ck_assert(ggml_backend_dev_supports_op(device, ggml_mul(nodes, x, x)));
    ggml_free(nodes);
}
END_TEST

START_TEST(every_gpu_is_a_device)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_GPU, .has_twin = true};
    unsetenv("CLINEAR_DEVICE");
    ggml_backend_reg_t registry = rig_try_load();
    ck_assert_uint_ge(ggml_backend_reg_dev_count(registry), 2);
    ck_assert_str_eq(ggml_backend_dev_name(ggml_backend_reg_dev_get(registry, 1)), "CLINEAR1");
    ck_assert_int_eq(driver.objects, 0);
}
END_TEST

/* ---- Placing weights ------------------------------------------------------------------------- */

/* Asks, as llama.cpp does before it loads a model, whether such a weight may go to the device. */
static bool propose(ggml_backend_dev_t device, enum ggml_type type, int64_t n)
{
    struct ggml_context *nodes = new_nodes();
    struct ggml_tensor *w = ggml_new_tensor_2d(nodes, type, K, n);
    w->buffer = ggml_backend_buft_alloc_buffer(ggml_backend_dev_buffer_type(device), 0);
    bool accepted = ggml_backend_dev_supports_op(
        device, ggml_mul_mat(nodes, w, ggml_new_tensor_2d(nodes, GGML_TYPE_F32, K, 512)));
    ggml_backend_buffer_free(w->buffer);
    ggml_free(nodes);
    return accepted;
}

START_TEST(other_formats_stay_on_the_cpu)
{
    ggml_backend_dev_t device = rig_load();
    ck_assert(propose(device, GGML_TYPE_Q4_K, 72));
    ASSERT_NO_COMPLAINT();
    ck_assert(!propose(device, GGML_TYPE_Q8_K, 72) && !propose(device, GGML_TYPE_Q8_K, 8));
    ck_assert_uint_eq(rig_complaints, 1);
    ASSERT_LOGGED("q8_K stay on the CPU");
}
END_TEST

START_TEST(what_a_later_release_may_add_stays_on_the_cpu)
{
    ggml_backend_dev_t device = rig_load();
    struct ggml_context *nodes = new_nodes();
    struct ggml_tensor *x = ggml_new_tensor_1d(nodes, GGML_TYPE_F32, K),
                       *norm = ggml_rms_norm(nodes, x, 1);
    ck_assert(ggml_backend_dev_supports_op(device, norm));
    norm->op_params[1] = 1;
    ck_assert(!ggml_backend_dev_supports_op(device, norm));
    norm->op_params[1] = 0, norm->src[1] = x;
    ck_assert(!ggml_backend_dev_supports_op(device, norm));
    ggml_free(nodes);
}
END_TEST

START_TEST(a_cache_that_cannot_be_written_stays_on_the_host)
{
    ggml_backend_buffer_type_t type = ggml_backend_dev_buffer_type(rig_load());
    for (int writable = 0; writable < 2; writable++) {
        struct ggml_context *nodes = new_nodes();
        ggml_set_name(ggml_new_tensor_1d(nodes, writable ? GGML_TYPE_Q8_0 : GGML_TYPE_Q4_K, K),
                      "cache_k_l0");
        ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors_from_buft(nodes, type);
        ck_assert_int_eq(ggml_backend_buffer_is_host(buffer), !writable);
        ggml_backend_buffer_free(buffer);
        ggml_free(nodes);
    }
    ASSERT_LOGGED("cannot write its type");
}
END_TEST

START_TEST(a_rehearsal_may_write_any_cache)
{
    ggml_backend_dev_t device = rig_load();
    struct ggml_context *nodes = new_nodes();
    struct ggml_tensor *cache = ggml_new_tensor_2d(nodes, GGML_TYPE_Q4_K, K, 8);
    struct ggml_tensor *write =
        ggml_set_rows(nodes, cache, ggml_new_tensor_1d(nodes, GGML_TYPE_F32, K),
                      ggml_new_tensor_1d(nodes, GGML_TYPE_I64, 1));
    ck_assert(!ggml_backend_dev_supports_op(device, write));
    cache->buffer = ggml_backend_buft_alloc_buffer(ggml_backend_dev_buffer_type(device), 0);
    ck_assert(ggml_backend_dev_supports_op(device, write));
    ggml_backend_buffer_free(cache->buffer);
    ggml_free(nodes);
}
END_TEST

static size_t free_mib(ggml_backend_dev_t device)
{
    size_t available, total;
    ggml_backend_dev_memory(device, &available, &total);
    return available / MIB;
}

START_TEST(weights_past_the_cap_stay_on_the_host)
{
    enum { TENSORS = 6, EACH_MIB = 7 };
    setenv("CLINEAR_MEMORY_MIB", "32", true);
    ggml_backend_dev_t device = rig_load();
    struct ggml_context *nodes = new_nodes();
    struct ggml_tensor *weights[TENSORS];
    for (int i = 0; i < TENSORS; i++)
        weights[i] = ggml_new_tensor_2d(nodes, GGML_TYPE_F32, K, (int64_t)EACH_MIB * ROWS_PER_MIB);
    ggml_backend_buffer_t buffer =
        ggml_backend_alloc_ctx_tensors_from_buft(nodes, ggml_backend_dev_buffer_type(device));
    for (int i = 0; i < TENSORS; i++)
        ck_assert_int_eq(ggml_backend_buffer_is_host(weights[i]->buffer), i >= 32 / EACH_MIB);
    assert_told("stay on the host");
    ck_assert_uint_eq(free_mib(device), 32 % EACH_MIB);
    ggml_backend_buffer_free(buffer);
    ck_assert_uint_eq(free_mib(device), 32);
    ggml_free(nodes);
}
END_TEST

START_TEST(memory_that_is_shared_is_half_left_to_the_host)
{
    uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    driver.memory_bytes = host;
    ggml_backend_dev_t device = rig_load();
    bool is_shared = ((const plugin_device *)device->context)->info->unified_memory;
    ck_assert_uint_eq(free_mib(device), (is_shared ? host / 2 : host - host / 8) / MIB);
}
END_TEST

/* ---- The profile ----------------------------------------------------------------------------- */

START_TEST(the_profile_names_each_kernel)
{
    setenv("CLINEAR_PROFILE", "1", true);
    assert_runs_right(rig_load(), write_layer, 1);
    assert_told("2 graphs took"), assert_told("attend_split"), assert_told("projections");
}
END_TEST

/* ---- A driver that fails --------------------------------------------------------------------- */

static bool runs(ggml_backend_dev_t device)
{
    test_graph graph;
    bool ran =
        open_graph(&graph, device, write_layer, 1) && run_graph(&graph, 1) == GGML_STATUS_SUCCESS;
    close_graph(&graph);
    return ran;
}

/* A call that fails is either worked around or reported. Programs stay with the device. */
START_TEST(any_call_may_fail_and_nothing_leaks)
{
    ggml_backend_dev_t device = rig_load();
    ck_assert(runs(device));
    size_t failures = 0;
    for (size_t call = 1, calls = 1; call <= calls + 1; call++) {
        rig_clear_log();
        driver.calls = 0;
        driver.failing_call = call;
        bool ran = runs(device);
        calls = driver.calls;
        driver.failing_call = 0;
        failures += !ran;
        ck_assert_msg(ran || rig_complaints > 0, "call %zu failed in silence", call);
        ck_assert_msg(driver.buffers == 0, "call %zu leaked", call);
    }
    ck_assert_uint_gt(failures, 100);
    assert_runs_right(device, write_layer, 1);
}
END_TEST

START_TEST(a_lost_device_fails_every_later_graph)
{
    test_graph graph;
    ck_assert(open_graph(&graph, rig_load(), write_layer, 1));
    ck_assert_int_eq(run_graph(&graph, 1), GGML_STATUS_SUCCESS);
    driver.lost = true;
    ck_assert_int_eq(run_graph(&graph, 1), GGML_STATUS_FAILED);
    driver.lost = false;
    ck_assert_int_eq(run_graph(&graph, 1), GGML_STATUS_FAILED);
    ASSERT_LOGGED("the model must be loaded again");
    close_graph(&graph);
}
END_TEST

START_TEST(the_graph_whose_kernels_fail_in_silence_is_an_error)
{
    test_graph graph;
    ck_assert(open_graph(&graph, rig_load(), write_layer, 1));
    ck_assert_int_eq(run_graph(&graph, 1), GGML_STATUS_SUCCESS);
    struct ggml_tensor *result = graph.results[0];
    if (_i) /* the graph is then not waited for, and the program reads what it did not ask for */
        result->flags &= ~GGML_TENSOR_FLAG_OUTPUT;
    driver.drops_launches = true;
    ck_assert_int_eq(ggml_backend_graph_compute_async(graph.backend, graph.graph),
                     _i ? GGML_STATUS_SUCCESS : GGML_STATUS_FAILED);
    float first;
    ggml_backend_tensor_get(result, &first, 0, sizeof first);
    ck_assert(isnan(first));
    ASSERT_LOGGED("a kernel failed");
    driver.drops_launches = false;
    ck_assert_int_eq(run_graph(&graph, 1), GGML_STATUS_FAILED);
    close_graph(&graph);
}
END_TEST

START_TEST(a_forked_child_gets_an_error)
{
    test_graph graph;
    ck_assert(open_graph(&graph, rig_load(), write_layer, 1));
    ck_assert_int_eq(run_graph(&graph, 1), GGML_STATUS_SUCCESS);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool refused = run_graph(&graph, 1) == GGML_STATUS_FAILED && strstr(rig_log, "forked");
        close_graph(&graph);
        _exit(!refused);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ck_assert_int_eq(run_graph(&graph, 1), GGML_STATUS_SUCCESS);
    close_graph(&graph);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("plug-in");
    TCase *tests = rig_case_with_files(suite, "loading");
    tcase_add_checked_fixture(tests, keep_stderr, NULL);
    tcase_add_test(tests, only_a_gpu_is_taken_unasked);
    tcase_add_loop_test(tests, a_wrong_setting_is_named, 0, COUNT(wrong_settings));
    tcase_add_test(tests, every_gpu_is_a_device);
    tcase_add_test(tests, other_formats_stay_on_the_cpu);
    tcase_add_test(tests, what_a_later_release_may_add_stays_on_the_cpu);
    tcase_add_test(tests, a_cache_that_cannot_be_written_stays_on_the_host);
    tcase_add_test(tests, a_rehearsal_may_write_any_cache);
    tcase_add_test(tests, weights_past_the_cap_stay_on_the_host);
    tcase_add_test(tests, memory_that_is_shared_is_half_left_to_the_host);
    tcase_add_test(tests, a_dotless_i_changes_no_name);
    tcase_add_test(tests, the_profile_names_each_kernel);
    tcase_add_test(tests, any_call_may_fail_and_nothing_leaks);
    tcase_add_test(tests, a_lost_device_fails_every_later_graph);
    tcase_add_loop_test(tests, the_graph_whose_kernels_fail_in_silence_is_an_error, 0, 2);
    tcase_add_test(tests, a_forked_child_gets_an_error);
    return suite;
}

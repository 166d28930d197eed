/* When the plug-in loads, which weights it takes, and how it fails. Needs a device. */
#include "driver/double.h"
#include "files/scratch.h"
#include "ggml/graphs.h"
#include "ggml/rig.h"

#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { K = 256, MIB = 1 << 20, ROWS_PER_MIB = MIB / (K * sizeof(float)) };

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
    ASSERT_LOGGED(has_gpu() ? "with room for" : "standing aside");
}
END_TEST

static const struct {
    const char *name, *value;
} wrong_settings[] = {
    {"CLINEAR_NUMERICS", "exact"},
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
    ASSERT_LOGGED(wrong_settings[_i].name);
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

/* For tensors that have no data. */
static struct ggml_context *new_nodes(void)
{
    return ggml_init((struct ggml_init_params){.mem_size = MIB, .no_alloc = true});
}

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

static bool propose_mib(ggml_backend_dev_t device, int64_t mib)
{
    return propose(device, GGML_TYPE_F32, mib * ROWS_PER_MIB);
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

/* Of 32 MiB, weights leave 4. */
START_TEST(weights_past_the_cap_stay_on_the_cpu)
{
    setenv("CLINEAR_MEMORY_MIB", "32", true);
    ggml_backend_dev_t device = rig_load();
    for (int load = 0; load < 2; load++) {
        ck_assert(propose_mib(device, 20));
        ck_assert(!propose_mib(device, 9));
        ck_assert(propose_mib(device, 8));
        ck_assert(!propose_mib(device, 1));
        ggml_backend_buft_get_max_size(ggml_backend_dev_buffer_type(device));
    }
}
END_TEST

static size_t free_mib(ggml_backend_dev_t device)
{
    size_t available, total;
    ggml_backend_dev_memory(device, &available, &total);
    return available / MIB;
}

START_TEST(a_second_model_gets_what_the_first_leaves)
{
    setenv("CLINEAR_MEMORY_MIB", "32", true);
    ggml_backend_dev_t device = rig_load();
    ggml_backend_buffer_t first =
        ggml_backend_buft_alloc_buffer(ggml_backend_dev_buffer_type(device), (size_t)20 * MIB);
    ck_assert_uint_eq(free_mib(device), 12);
    ck_assert(!propose_mib(device, 9));
    ggml_backend_buffer_free(first);
    ck_assert_uint_eq(free_mib(device), 32);
    ck_assert(propose_mib(device, 28));
}
END_TEST

/* ---- The profile ----------------------------------------------------------------------------- */

START_TEST(the_profile_names_each_kernel)
{
    setenv("CLINEAR_PROFILE", "1", true);
    ck_assert_ptr_nonnull(freopen("errors", "w", stderr));
    assert_runs_right(rig_load(), write_layer, 1);
    fflush(stderr);
    const char *report = read_text("errors");
    ck_assert_msg(strstr(report, "2 graphs took") && strstr(report, "attend_split") &&
                      strstr(report, "projections"),
                  "%s", report);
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

Suite *test_suite(void)
{
    Suite *suite = suite_create("plug-in");
    TCase *tests = rig_case(suite, "loading");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, only_a_gpu_is_taken_unasked);
    tcase_add_loop_test(tests, a_wrong_setting_is_named, 0, COUNT(wrong_settings));
    tcase_add_test(tests, every_gpu_is_a_device);
    tcase_add_test(tests, other_formats_stay_on_the_cpu);
    tcase_add_test(tests, what_a_later_release_may_add_stays_on_the_cpu);
    tcase_add_test(tests, a_cache_that_cannot_be_written_stays_on_the_host);
    tcase_add_test(tests, a_rehearsal_may_write_any_cache);
    tcase_add_test(tests, weights_past_the_cap_stay_on_the_cpu);
    tcase_add_test(tests, a_second_model_gets_what_the_first_leaves);
    tcase_add_test(tests, the_profile_names_each_kernel);
    tcase_add_test(tests, any_call_may_fail_and_nothing_leaks);
    tcase_add_test(tests, a_lost_device_fails_every_later_graph);
    return suite;
}

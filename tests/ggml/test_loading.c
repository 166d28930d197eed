/* When the plug-in loads, which weights it takes, and how it fails. Needs a device. */
#include "base/error.h"
#include "ggml/rig.h"
#include "support/suite.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { K = 256, N = 72, ROWS_PER_MIB = (1 << 20) / (K * sizeof(float)) };

#define ASSERT_LOGGED(words) ck_assert_msg(strstr(rig_log, words), "the log says: %s", rig_log)

/* ---- Stand-ins, which the plug-in finds before the real functions ---------------------------- */

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static const char *pretended_version;
static bool writes_fail;

CLINEAR_API const char *ggml_version(void)
{
    return pretended_version ? pretended_version : REAL(ggml_version)();
}

CLINEAR_API cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer,
                                        cl_bool blocking_write, size_t offset, size_t size,
                                        const void *ptr, cl_uint num_events_in_wait_list,
                                        const cl_event *event_wait_list, cl_event *event)
{
    if (writes_fail)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return REAL(clEnqueueWriteBuffer)(command_queue, buffer, blocking_write, offset, size, ptr,
                                      num_events_in_wait_list, event_wait_list, event);
}

/* ---- Loading --------------------------------------------------------------------------------- */

START_TEST(another_ggml_is_declined)
{
    setenv("CLINEAR_DEVICE", "0", true);
    pretended_version = "0.0.1";
    ck_assert(!rig_try_load());
    ASSERT_LOGGED("built for ggml " PLUGIN_GGML_VERSION ", but the program has ggml 0.0.1");
}
END_TEST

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
    ck_assert_int_eq(rig_try_load(), has_gpu());
    ASSERT_LOGGED(has_gpu() ? "with room for" : "standing aside");
}
END_TEST

static const struct {
    const char *name, *value;
} wrong_settings[] = {
    {"CLINEAR_DEVICE", "no such device"},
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

/* ---- Placing weights ------------------------------------------------------------------------- */

static bool propose_mib(const char *name, int64_t mib)
{
    return rig_propose(name, GGML_TYPE_F32, K, mib * ROWS_PER_MIB);
}

START_TEST(other_formats_stay_on_the_cpu)
{
    rig_start();
    ck_assert(rig_propose("ours", GGML_TYPE_Q4_K, K, N));
    ck_assert(!rig_propose("other", GGML_TYPE_IQ2_XXS, K, N));
}
END_TEST

/* Of 32 MiB, the stages take 2. */
START_TEST(weights_past_the_cap_stay_on_the_cpu)
{
    setenv("CLINEAR_MEMORY_MIB", "32", true);
    rig_start();
    for (int load = 0; load < 2; load++) {
        ck_assert(propose_mib("first", 20));
        ck_assert(!propose_mib("too large", 11));
        ck_assert(propose_mib("the rest", 10));
        ck_assert(!propose_mib("one more", 1));
    }
}
END_TEST

START_TEST(a_second_model_gets_what_the_first_leaves)
{
    setenv("CLINEAR_MEMORY_MIB", "32", true);
    rig_start();
    ck_assert(propose_mib("first", 20));
    ggml_backend_buffer_t first = ggml_backend_buft_alloc_buffer(rig_weights_type(), 20 << 20);
    ck_assert(!propose_mib("second", 11));
    ck_assert(propose_mib("second", 10));
    ggml_backend_buffer_free(first);
    ck_assert(propose_mib("second", 30));
}
END_TEST

START_TEST(a_weight_larger_than_a_buffer_stays_on_the_cpu)
{
    enum { WIDE = 1 << 16 };
    rig_start();
    size_t rows = ggml_backend_buft_get_max_size(rig_weights_type()) / (WIDE * sizeof(float));
    ck_assert(!rig_propose("w", GGML_TYPE_F32, WIDE, (int64_t)rows + 1));
    ck_assert(rig_propose("w", GGML_TYPE_F32, WIDE, (int64_t)rows / 2));
}
END_TEST

START_TEST(a_row_larger_than_a_stage_stays_on_the_cpu)
{
    setenv("CLINEAR_MEMORY_MIB", "1", true);
    rig_start();
    ck_assert(rig_propose("w", GGML_TYPE_Q8_0, 32, 8192));
    ck_assert(!rig_propose("w", GGML_TYPE_Q8_0, 32, 8193));
}
END_TEST

/* The scheduler does this for an operation that we lack. */
START_TEST(weights_can_be_filled_and_read_back)
{
    rig_start();
    rig_weights w = rig_add_weights(GGML_TYPE_F32, K, N, 1);
    ggml_backend_tensor_memset(w.ours, 0, 8, 12);
    ggml_backend_tensor_memset(w.twin, 0, 8, 12);
    static float values[K * N];
    ggml_backend_tensor_get(w.ours, values, 0, sizeof values);
    ck_assert_mem_eq(values, w.twin->data, sizeof values);
}
END_TEST

/* ---- A driver that fails --------------------------------------------------------------------- */

START_TEST(a_full_device_refuses_the_buffer)
{
    rig_start();
    writes_fail = true;
    ck_assert_ptr_null(ggml_backend_buft_alloc_buffer(rig_weights_type(), 1 << 20));
    ASSERT_LOGGED("CLINEAR_MEMORY_MIB");
}
END_TEST

START_TEST(lost_weights_fail_the_next_product)
{
    rig_start();
    rig_weights w = rig_add_weights(GGML_TYPE_F32, K, N, 1);
    writes_fail = true;
    ggml_backend_tensor_set(w.ours, w.twin->data, 0, ggml_nbytes(w.twin));
    writes_fail = false;
    ck_assert_int_eq(rig_compute(ggml_mul_mat(rig_nodes, w.ours, rig_add_floats(K, 1, 1))),
                     GGML_STATUS_FAILED);
    ASSERT_LOGGED("cannot copy weights to the device");
}
END_TEST

START_TEST(a_lost_input_fails_only_its_own_graph)
{
    rig_start();
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, N, 1);
    struct ggml_tensor *x = rig_add_floats(K, 1, 1);
    writes_fail = true;
    ck_assert_int_eq(rig_compute(ggml_mul_mat(rig_nodes, w.ours, x)), GGML_STATUS_FAILED);
    ASSERT_LOGGED("cannot copy an input to the device");
    writes_fail = false;
    rig_assert_agree(ggml_mul_mat(rig_nodes, w.ours, x), ggml_mul_mat(rig_nodes, w.twin, x));
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("loading");
    tcase_add_checked_fixture(tests, rig_set_up, rig_tear_down);
    tcase_set_timeout(tests, 300);
    tcase_add_test(tests, another_ggml_is_declined);
    tcase_add_test(tests, only_a_gpu_is_taken_unasked);
    tcase_add_loop_test(tests, a_wrong_setting_is_named, 0, CLN_COUNT(wrong_settings));
    tcase_add_test(tests, other_formats_stay_on_the_cpu);
    tcase_add_test(tests, weights_past_the_cap_stay_on_the_cpu);
    tcase_add_test(tests, a_second_model_gets_what_the_first_leaves);
    tcase_add_test(tests, a_weight_larger_than_a_buffer_stays_on_the_cpu);
    tcase_add_test(tests, a_row_larger_than_a_stage_stays_on_the_cpu);
    tcase_add_test(tests, weights_can_be_filled_and_read_back);
    tcase_add_test(tests, a_full_device_refuses_the_buffer);
    tcase_add_test(tests, lost_weights_fail_the_next_product);
    tcase_add_test(tests, a_lost_input_fails_only_its_own_graph);
    Suite *suite = suite_create("plug-in");
    suite_add_tcase(suite, tests);
    return suite;
}

/* Drivers that fail: every failure is a clean status, and nothing is left behind. */
#include "driver/double.h"
#include "driver/layer.h"
#include "files/scratch.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const clinear_options uncached = {
    .size = sizeof uncached, .log = keep_warnings, .flags = CLINEAR_NO_PROGRAM_CACHE};

/* First building from source, then loading from the cache. */
START_TEST(any_one_call_may_fail)
{
    const clinear_options options = {
        .size = sizeof options, .cache_dir = ".", .flags = _i ? 0 : CLINEAR_NO_PROGRAM_CACHE};
    ASSERT_OK(open_and_apply_layer(&options, "simple", &error));
    size_t failures = 0;
    for (size_t call = 1;; call++) {
        clinear_error error = {0};
        driver = (driver_double){.failing_call = call};
        clinear_status status = open_and_apply_layer(&options, "simple", &error);
        driver_double seen = driver;
        driver.failing_call = 0;
        ck_assert_msg(seen.objects == 0, "call %zu failed, and %ld objects were left", call,
                      seen.objects);
        ck_assert_msg(status == error.status && (status == CLINEAR_OK) == !error.message[0],
                      "call %zu", call);
        failures += status != CLINEAR_OK;
        if (seen.calls < call)
            break;
    }
    ck_assert_uint_gt(failures, 40);
}
END_TEST

START_TEST(a_kernel_that_does_not_build_gives_way)
{
    driver = (driver_double){.sabotaged = "SIMD 1",
                             .find = "compute(&p",
                             .replacement = "unknown(&p",
                             .type = CL_DEVICE_TYPE_CPU};
    ASSERT_OK(open_and_apply_layer(&uncached, NULL, &error));
    ck_assert_ptr_nonnull(strstr(warnings, "passing over Q8_0 stream"));
    ASSERT_FAILS(open_and_apply_layer(&uncached, "stream", &error), CLINEAR_BUILD_FAILED,
                 "unknown");
}
END_TEST

START_TEST(a_kernel_that_does_not_launch_gives_way_once)
{
    driver = (driver_double){.kernel_group_size = 8, .type = CL_DEVICE_TYPE_GPU};
    ASSERT_OK(clinear_open(&uncached, &context, &error));
    ASSERT_OK(apply_layer(context, NULL, &error));
    ck_assert_ptr_nonnull(strstr(warnings, "CL_INVALID_WORK_GROUP_SIZE"));
    size_t built = driver.sources;
    ASSERT_OK(apply_layer(context, NULL, &error));
    ck_assert_uint_eq(driver.sources, built);
    close_context();
}
END_TEST

START_TEST(a_lost_device_is_a_clean_error)
{
    open_context();
    ASSERT_OK(apply_layer(context, "simple", &error));
    driver.lost = true;
    ASSERT_FAILS(apply_layer(context, "simple", &error), CLINEAR_DRIVER_ERROR, "was reset");
    ASSERT_FAILS(apply_layer(context, "simple:slice=4", &error), CLINEAR_DRIVER_ERROR, "was reset");
    driver.lost = false;
    ASSERT_OK(apply_layer(context, "simple:slice=4", &error));
    close_context();
    ck_assert_int_eq(driver.objects, 0);
}
END_TEST

START_TEST(a_kernel_that_fails_in_silence_is_an_error)
{
    open_context();
    ASSERT_OK(apply_layer(context, "simple", &error));
    driver.drops_launches = true;
    const float w[4] = {1, 2, 3, 4};
    float y;
    clinear_weights *weights;
    ASSERT_OK(clinear_weights_load(context, CLINEAR_F32, w, 1, 4, 0, &weights, &error));
    ASSERT_FAILS(clinear_apply(weights, w, 1, &y, NULL, &error), CLINEAR_DRIVER_ERROR,
                 "a kernel failed");
    clinear_weights_free(weights);
    close_context();
}
END_TEST

START_TEST(a_forked_child_is_refused_and_does_not_hang)
{
    open_context();
    ASSERT_OK(apply_layer(context, "simple", &error));
    pid_t child = fork();
    if (child == 0) {
        clinear_error applying, opening;
        clinear_context *own;
        alarm(60);
        bool refused =
            apply_layer(context, "simple", &applying) && clinear_open(NULL, &own, &opening);
        clinear_close(context);
        _exit(
            !(refused && strstr(applying.message, "forked") && strstr(opening.message, "forked")));
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ASSERT_OK(apply_layer(context, "simple", &error));
    close_context();
}
END_TEST

START_TEST(ten_thousand_calls_keep_nothing)
{
    open_context();
    cl_mem x = new_buffer((float[8]){0}, 32), y = new_buffer(NULL, 32);
    long objects = 0;
    for (int call = 0; call <= 10000; call++) {
        if (clinear_matvec(context, CLINEAR_F32, 2, 4, x, 0, x, 0, y, 0, NULL, NULL, NULL) !=
            CLINEAR_OK)
            ck_abort_msg("call %d failed", call);
        objects = call ? objects : driver.objects;
    }
    ck_assert_int_eq(clFinish(clinear_context_queue(context)), CL_SUCCESS);
    ck_assert_int_eq(driver.objects, objects);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    close_context();
    ck_assert_int_eq(driver.objects, 0);
}
END_TEST

START_TEST(enqueueing_is_one_call_and_no_allocation)
{
    open_context();
    clinear_plan_desc desc = {.size = sizeof desc,
                              .m = 1,
                              .n = 2,
                              .k = 4,
                              .x.buffer = new_buffer(NULL, 32),
                              .y.buffer = new_buffer(NULL, 32)};
    clinear_plan *plan;
    desc.w = desc.x;
    ASSERT_OK(clinear_plan_create(context, &desc, &plan, &error));
    size_t calls = driver.calls;
    clinear_status status = clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, NULL);
    calls = driver.calls - calls;
    ck_assert(status == CLINEAR_OK && calls == 1);
    clFinish(clinear_context_queue(context));
    clinear_plan_free(plan);
    clReleaseMemObject(desc.x.buffer);
    clReleaseMemObject(desc.y.buffer);
    close_context();
}
END_TEST

START_TEST(a_borrow_that_fails_becomes_a_copy)
{
    driver.refuses_to_lend = true;
    ASSERT_OK(clinear_open(&uncached, &context, &error));
    ASSERT_OK(apply_layer(context, "simple", &error));
    ck_assert_int_eq(strstr(warnings, "copying weights") != NULL,
                     clinear_context_device(context)->unified_memory);
    *warnings = '\0';
    ASSERT_OK(apply_layer(context, "simple", &error));
    ck_assert_str_eq(warnings, "");
    close_context();
}
END_TEST

START_TEST(platforms_may_be_empty_or_missing)
{
    driver.empty_platform_first = true;
    ASSERT_OK(open_and_apply_layer(&uncached, "simple", &error));
    ASSERT_FAILS(clinear_open(&(clinear_options){.size = sizeof(clinear_options), .device = "99"},
                              &context, &error),
                 CLINEAR_NO_DEVICE, "no device matches \"99\"");
    driver.no_platform = true;
    ASSERT_FAILS(clinear_open(NULL, &context, &error), CLINEAR_NO_DEVICE, "no OpenCL platform");
}
END_TEST

START_TEST(child_processes_inherit_every_driver)
{
    const char *drivers = "first.so:second.so:third.so";
    setenv("OCL_ICD_FILENAMES", drivers, true);
    driver.splits_drivers = true;
    open_context();
    ck_assert_pstr_eq(getenv("OCL_ICD_FILENAMES"), drivers);
    close_context();
}
END_TEST

START_TEST(a_program_may_exit_without_cleaning_up)
{
    open_context();
    ASSERT_OK(apply_layer(context, "simple", &error));
    exit(7);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");
    TCase *tests = slow_case(suite, "faults");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_loop_test(tests, any_one_call_may_fail, 0, 2);
    tcase_add_test(tests, a_kernel_that_does_not_build_gives_way);
    tcase_add_test(tests, a_kernel_that_does_not_launch_gives_way_once);
    tcase_add_test(tests, a_lost_device_is_a_clean_error);
    tcase_add_test(tests, a_kernel_that_fails_in_silence_is_an_error);
    tcase_add_test(tests, a_forked_child_is_refused_and_does_not_hang);
    tcase_add_test(tests, ten_thousand_calls_keep_nothing);
    tcase_add_test(tests, enqueueing_is_one_call_and_no_allocation);
    tcase_add_test(tests, a_borrow_that_fails_becomes_a_copy);
    tcase_add_test(tests, platforms_may_be_empty_or_missing);
    tcase_add_test(tests, child_processes_inherit_every_driver);
    tcase_add_exit_test(slow_case(suite, "exit"), a_program_may_exit_without_cleaning_up, 7);
    return suite;
}

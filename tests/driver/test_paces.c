/* A GPU is timed once, and what was measured then holds for every later run. */
#include "base/store.h"
#include "driver/double.h"
#include "files/scratch.h"
#include "op/paces.h"
#include "support/device.h"

#include <limits.h>
#include <stdio.h>

static const uint64_t tera = 1000000000000;

static void open_with_cache(const char *folder)
{
    driver.type = CL_DEVICE_TYPE_GPU;
    driver.launches = 0;
    const clinear_options options = {sizeof options, .cache_dir = folder};
    ASSERT_OK(clinear_open(&options, &context, &error));
}

/* For the next context. */
static void keep_pace(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", context->paces_folder, name);
    ck_assert(cln_replace_file(path, text, strlen(text)));
}

START_TEST(a_gpu_is_timed_once)
{
    open_with_cache(".");
    uint64_t pace = cln_pace_of(context, NULL), work = context->profile.work;
    ck_assert(driver.launches > 0 && pace > tera / 100000 && pace < 1000 * tera);
    close_context();

    open_with_cache(".");
    ck_assert_uint_eq(driver.launches, 0);
    ck_assert_uint_eq(context->profile.work, work);
    keep_pace("f32", "damaged");
    close_context();

    open_with_cache(".");
    ck_assert_uint_gt(driver.launches, 0);
    close_context();
}
END_TEST

START_TEST(work_and_grids_follow_the_pace)
{
    open_with_cache(".");
    uint64_t units = context->profile.compute_units;
    keep_pace("f32", "6400000000\n");
    close_context();

    open_with_cache(".");
    ck_assert_uint_eq(context->submission.most_work, 100000000);
    ck_assert_uint_eq(context->profile.compute_units, units);
    close_context();

    cln_profile one_unit = {.compute_units = 1}, counted = {.compute_units = 132};
    cln_profile_set_pace(&one_unit, 29 * tera);
    cln_profile_set_pace(&counted, 40 * tera);
    ck_assert(one_unit.compute_units == 128 && counted.compute_units == 132);
}
END_TEST

START_TEST(a_pace_that_cannot_be_kept_is_not_measured)
{
    open_with_cache("/dev/null");
    ck_assert_uint_eq(driver.launches, 0);
    ck_assert_uint_eq(context->profile.work, cln_profile_of(&context->device.properties).work);
    close_context();
}
END_TEST

/* The portable definition stands in for a driver's emulation. */
static bool takes_khronos_dot(void)
{
    const char *branch;
    driver = (driver_double){.platform = "any",
                             .extensions = "cl_khr_integer_dot_product",
                             .sabotaged = "dot_by_khronos",
                             .find = "dot_by_khronos 1",
                             .replacement = "dot_by_khronos 0"};
    open_with_cache(".");
    ASSERT_OK(clinear_context_primitive(context, "dot", &branch, &error));
    return strcmp(branch, "khronos") == 0;
}

START_TEST(a_branch_is_chosen_by_its_pace)
{
    takes_khronos_dot();
    ck_assert_uint_gt(cln_pace_of(context, &(cln_branch){.primitive = CLN_DOT}), 0);
    keep_pace("f32", "1000");
    keep_pace("dot", _i ? "500" : "80");
    close_context();
    ck_assert(takes_khronos_dot() == _i);
    close_context();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("paces");
    TCase *tests = slow_case(suite, "paces");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, a_gpu_is_timed_once);
    tcase_add_test(tests, work_and_grids_follow_the_pace);
    tcase_add_test(tests, a_pace_that_cannot_be_kept_is_not_measured);
    tcase_add_loop_test(tests, a_branch_is_chosen_by_its_pace, 0, 2);
    return suite;
}

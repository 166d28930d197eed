/* Plans of the caller's own kernels. */
#include "op/context.h"
#include "support/device.h"

#define KERNEL(name, value)                                                                        \
    "kernel void " name "(global uint *out, global uint *none, uint step)"                         \
    "{ if (step) out[get_global_id(1) * 2 + get_global_id(0)] = " value "; }"

static const char *sources[] = {
    "#define BASE 10\n", KERNEL("count", "BASE + step * get_global_id(0)") KERNEL("flat", "BASE")};
static cl_mem buffers[2];
static const cl_uint step = 3;

static clinear_custom_desc counting(void)
{
    return (clinear_custom_desc){.size = sizeof(clinear_custom_desc),
                                 .title = "a title",
                                 .sources = sources,
                                 .source_count = 2,
                                 .entry = "count",
                                 .buffers = buffers,
                                 .buffer_count = 2,
                                 .value = &step,
                                 .value_size = sizeof step,
                                 .group_size = 1,
                                 .groups = {2, 2}};
}

static void assert_writes(clinear_custom_desc desc, cl_uint first, cl_uint second)
{
    cl_uint out[4] = {0};
    clinear_plan *plan;
    buffers[0] = new_buffer(out, sizeof out);
    ASSERT_OK(clinear_plan_create_custom(context, &desc, &plan, &error));
    ASSERT_OK(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
    read_buffer(buffers[0], 0, out, sizeof out);
    ck_assert(out[0] == first && out[1] == second && out[2] == first && out[3] == second);
    ck_assert_str_eq(clinear_plan_kernel(plan), first ? "a title" : "");
    ASSERT_FAILS(clinear_plan_prefer(plan, &error), CLINEAR_UNSUPPORTED, "tuned");
    clinear_plan_free(plan);
    clReleaseMemObject(buffers[0]);
    buffers[0] = NULL;
}

START_TEST(any_change_of_source_or_entry_is_another_kernel)
{
    const char *changing[] = {sources[0], sources[1]};
    clinear_custom_desc desc = counting();
    desc.sources = changing;
    assert_writes(desc, 10, 13);
    desc.entry = "flat";
    assert_writes(desc, 10, 10);
    changing[1] = KERNEL("flat", "BASE + 1");
    assert_writes(desc, 11, 11);
    desc.groups[0] = 0;
    assert_writes(desc, 0, 0);
}
END_TEST

#define REFUSED(status, words, change)                                                             \
    do {                                                                                           \
        clinear_custom_desc desc = counting();                                                     \
        clinear_plan *plan;                                                                        \
        (change);                                                                                  \
        ASSERT_FAILS(clinear_plan_create_custom(context, &desc, &plan, &error), status, words);    \
        ck_assert_ptr_null(plan);                                                                  \
    } while (0)

START_TEST(mistakes_are_named)
{
    context->device.logger.write = NULL; /* warnings are expected */
    REFUSED(CLINEAR_INVALID_ARGUMENT, "needs an entry", desc.entry = NULL);
    REFUSED(CLINEAR_INVALID_ARGUMENT, "at most 16", desc.buffer_count = 17);
    REFUSED(CLINEAR_INVALID_ARGUMENT, "1 to 896 bytes", desc.value_size = 897);
    REFUSED(CLINEAR_INVALID_ARGUMENT, "group_size is 0", desc.group_size = 0);
    REFUSED(CLINEAR_UNSUPPORTED, "larger than the device", desc.group_size = 1 << 20);
    REFUSED(CLINEAR_BUILD_FAILED, "no kernel of that name", desc.entry = "absent");
    REFUSED(CLINEAR_BUILD_FAILED, "BASE", (desc.sources++, desc.source_count--));
    REFUSED(CLINEAR_BUILD_FAILED, "launch a kernel", desc.buffer_count = 1);
    assert_writes(counting(), 10, 13);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("custom");
    TCase *tests = device_case(suite, "custom");
    tcase_add_test(tests, any_change_of_source_or_entry_is_another_kernel);
    tcase_add_test(tests, mistakes_are_named);
    return suite;
}

/* The choice of kernel, for devices that need not be here. */
#include "select/choice.h"
#include "select/rules.h"
#include "support/suite.h"

#define DEVICE(kind_, units, local, group)                                                         \
    {                                                                                              \
        .name = "", .kind = CLINEAR_DEVICE_##kind_, .compute_units = (units),                      \
        .local_memory_bytes = (local), .max_group_size = (group)                                   \
    }

enum { LARGE, OLD_CARD, PHONE, EMBEDDED, CPU, DEVICES };
static const clinear_device_info devices[DEVICES] = {
    DEVICE(DISCRETE_GPU, 132, 48 << 10, 1024), DEVICE(DISCRETE_GPU, 8, 48 << 10, 1024),
    DEVICE(INTEGRATED_GPU, 2, 32 << 10, 256),  DEVICE(INTEGRATED_GPU, 1, 1 << 10, 1),
    DEVICE(CPU, 4, 512 << 10, 4096),
};

static cln_kernel choose(int device, clinear_type type, uint64_t m, clinear_numerics numerics)
{
    cln_limits limits = cln_limits_of(&devices[device], 8, true);
    cln_job job = {.m = m, .n = 4096, .k = 4096, .batch = 1, .numerics = numerics};
    cln_format_get(type, &job.format, NULL);
    cln_kernel kernel;
    if (!cln_choice_next(&(cln_choice){.job = &job, .limits = &limits}, &kernel) ||
        cln_lanes(&kernel) > devices[device].max_group_size)
        ck_abort_msg("no sound kernel for type %u on device %d", type, device);
    return kernel;
}

START_TEST(every_rule_names_a_kernel_in_full)
{
    for (size_t i = 0; clinear_kernel_at(i); i++) {
        cln_kernel kernel;
        char name[CLN_KERNEL_NAME_SIZE];
        ASSERT_OK(cln_kernel_parse(clinear_kernel_at(i), &kernel, &error));
        cln_kernel_name(&kernel, name);
        ck_assert_str_eq(name, clinear_kernel_at(i));
    }
}
END_TEST

START_TEST(every_format_has_a_tuned_kernel_at_every_size)
{
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)) && type->supported; i++)
        for (uint64_t m = 1; m < 600; m += 1 + m / 8)
            for (clinear_numerics numerics = CLINEAR_FAST; numerics <= CLINEAR_F64_SUMS; numerics++)
                if ((strcmp(choose(_i, type->type, m, numerics).strategy->name, "simple") == 0) !=
                    (_i == EMBEDDED))
                    ck_abort_msg("%s, m = %llu, numerics %d", type->name, (unsigned long long)m,
                                 (int)numerics);
}
END_TEST

START_TEST(strategies_follow_the_device)
{
    ck_assert_str_eq(choose(LARGE, CLINEAR_Q8_0, 1, CLINEAR_FAST).strategy->name, "team");
    ck_assert_str_eq(choose(LARGE, CLINEAR_Q8_0, 512, CLINEAR_FAST).strategy->name, "tile");
    ck_assert_str_eq(choose(CPU, CLINEAR_Q8_0, 1, CLINEAR_FAST).strategy->name, "stream");
    ck_assert_str_eq(choose(CPU, CLINEAR_Q8_0, 512, CLINEAR_FAST).strategy->name, "panel");
}
END_TEST

START_TEST(a_weak_gpu_keeps_few_sums_and_builds_no_program_for_each_k)
{
    for (uint64_t m = 1; m <= 4096; m *= 2) {
        cln_kernel kernel = choose(_i, CLINEAR_Q4_K, m, CLINEAR_FAST);
        ck_assert_uint_le((uint64_t)kernel.is.m_each * kernel.is.n_each, 16);
        ck_assert_uint_eq(kernel.is.fixed, 0);
    }
}
END_TEST

START_TEST(intels_execution_units_do_not_make_a_large_gpu)
{
    clinear_device_info arc = DEVICE(DISCRETE_GPU, 96, 64 << 10, 1024);
    ck_assert_int_eq(cln_limits_of(&arc, 1, true).class, CLN_LARGE_GPU);
    arc.name = "Intel(R) Arc(TM) A310 Graphics";
    ck_assert_int_eq(cln_limits_of(&arc, 1, true).class, CLN_SMALL_GPU);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("choice");
    TCase *tests = tcase_create("choice");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, every_rule_names_a_kernel_in_full);
    tcase_add_loop_test(tests, every_format_has_a_tuned_kernel_at_every_size, 0, DEVICES);
    tcase_add_test(tests, strategies_follow_the_device);
    tcase_add_loop_test(tests, a_weak_gpu_keeps_few_sums_and_builds_no_program_for_each_k, OLD_CARD,
                        PHONE + 1);
    tcase_add_test(tests, intels_execution_units_do_not_make_a_large_gpu);
    suite_add_tcase(suite, tests);
    return suite;
}

/* An instruction that is missing or wrong costs speed, and never a result. */
#include "driver/double.h"
#include "support/product.h"

static size_t warnings;

static void count_warnings(void *data, clinear_log_level level, const char *line)
{
    (void)data, (void)line;
    warnings += level == CLINEAR_LOG_WARNING;
}

static void open_afresh(void)
{
    const clinear_options options = {sizeof options, .log = count_warnings,
                                     .flags = CLINEAR_NO_PROGRAM_CACHE | CLINEAR_NO_TUNING};
    ASSERT_OK(clinear_open(&options, &context, &error));
}

static bool is_portable(const char *primitive)
{
    const char *branch;
    ASSERT_OK(clinear_context_primitive(context, primitive, &branch, &error));
    return strcmp(branch, "portable") == 0;
}

static bool rounds_a_matvec(void)
{
    outcome result =
        check_product(&(product){1, 40, 512, .w.type = CLINEAR_Q8_0, .numerics = CLINEAR_ROUNDED});
    return strstr(result.kernel, "dots") || strstr(result.kernel, "rounds=1");
}

START_TEST(a_device_rounds_if_it_has_the_instruction_and_probes_once)
{
    open_afresh();
    ck_assert_uint_eq(driver.sources, 0);
    ck_assert(rounds_a_matvec() != is_portable("dot"));
    size_t launches = driver.launches;
    is_portable("tiles");
    ck_assert_uint_eq(driver.launches, launches);
    ck_assert_uint_eq(warnings, 0);
    const char *branch;
    ASSERT_FAILS(clinear_context_primitive(context, "tile", &branch, &error),
                 CLINEAR_INVALID_ARGUMENT, "no primitive");
    close_context();
}
END_TEST

/* Any GPU is offered `halves`, and this one `images`. */
START_TEST(primitives_share_a_probe_until_one_of_them_fails)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_GPU,
                             .name = "Adreno (TM) 740",
                             .platform = "unknown",
                             .sabotaged = _i ? "probes_halves" : NULL,
                             .find = "return vload_half(",
                             .replacement = "return-vload_half("};
    open_afresh();
    ck_assert(is_portable("halves") == _i && !is_portable("images"));
    ck_assert_int_eq(driver.sources > 1, _i);
    ck_assert_uint_eq(warnings, (size_t)_i);
    close_context();
}
END_TEST

/* The two no longer agree, as if the instruction were wrong. */
START_TEST(a_wrong_instruction_is_not_used)
{
    driver =
        (driver_double){.sabotaged = "probes_dot", .find = "sums += (", .replacement = "sums -= ("};
    open_afresh();
    ck_assert(is_portable("dot") && !rounds_a_matvec());
    close_context();
    size_t sabotaged = warnings;
    driver.sabotaged = NULL;
    open_afresh();
    ck_assert_uint_eq(sabotaged, !is_portable("dot"));
    close_context();
}
END_TEST

/* With the programs that are tried, first for all and then for each: a card is offered no
 * instruction that it lacks. */
static const struct {
    cl_uint capability;
    cl_int code;
    size_t sources;
} refusals[] = {{90, CL_BUILD_PROGRAM_FAILURE, 1 + 6},
                {80, CL_INVALID_BINARY, 1 + 6},
                {75, -9999, 1 + 5},
                {61, CL_OUT_OF_HOST_MEMORY, 1 + 5},
                {60, CL_OUT_OF_RESOURCES, 1 + 4}};

START_TEST(a_branch_that_does_not_build_is_no_fault)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_GPU,
                             .platform = "NVIDIA CUDA",
                             .capability = refusals[_i].capability,
                             .sabotaged = "probes_",
                             .sabotage_code = refusals[_i].code};
    open_afresh();
    for (size_t i = 0; clinear_primitive_at(i); i++)
        ck_assert(is_portable(clinear_primitive_at(i)));
    ck_assert_uint_eq(driver.sources, refusals[_i].sources);
    ck_assert(!rounds_a_matvec());
    ck_assert_uint_eq(warnings, 0);
    close_context();
}
END_TEST

/* In the last turn the probe finds the wrong cells. */
START_TEST(adreno_reads_x_through_an_image_that_has_passed_its_probe)
{
    static const char *const kernels[] = {"patch", "quilt:bytes=2", "patch"};
    bool is_sound = _i < 2;
    driver = (driver_double){.type = CL_DEVICE_TYPE_GPU,
                             .name = "Adreno (TM) 740",
                             .platform = "unknown",
                             .sabotaged = is_sound ? NULL : "probes_images",
                             .find = "(place) + (i)",
                             .replacement = "(place) * (i)"};
    open_afresh();
    ck_assert(is_portable("images") != is_sound);
    size_t images = driver.images;
    check_product(&(product){19, 40, 160, .w.type = CLINEAR_Q4_0, .numerics = CLINEAR_ROUNDED,
                             .kernel = kernels[_i]});
    ck_assert((driver.images > images) == is_sound);
    close_context();
    ck_assert_int_eq(driver.objects, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("probes");
    TCase *tests = slow_case(suite, "probes");
    tcase_add_test(tests, a_device_rounds_if_it_has_the_instruction_and_probes_once);
    tcase_add_loop_test(tests, primitives_share_a_probe_until_one_of_them_fails, 0, 2);
    tcase_add_test(tests, a_wrong_instruction_is_not_used);
    tcase_add_loop_test(tests, a_branch_that_does_not_build_is_no_fault, 0,
                        sizeof refusals / sizeof *refusals);
    tcase_add_loop_test(tests, adreno_reads_x_through_an_image_that_has_passed_its_probe, 0, 3);
    return suite;
}

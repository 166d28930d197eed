/* Devices with small limits. The double aborts on a launch that is over them. */
#include "driver/double.h"
#include "driver/layer.h"
#include "files/scratch.h"
#include "op/context.h"

#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

START_TEST(small_groups_and_little_local_memory_suffice)
{
    static const size_t group_sizes[] = {1, 12, 32, 288};
    driver = (driver_double){
        .type = CL_DEVICE_TYPE_GPU, .group_size = group_sizes[_i], .local_bytes = 1024};
    open_context();
    check_product(&(product){1, 67, 512, .w.type = CLINEAR_Q4_K});
    check_product(&(product){35, 67, 512, .w.type = CLINEAR_Q4_K});
    check_product(&(product){35, 67, 512, .w.type = CLINEAR_Q4_K, .numerics = CLINEAR_EXACT});
    ck_assert(
        !try_product(&(product){35, 67, 512, .w.type = CLINEAR_Q4_K, .kernel = "tile"}).supported);
    close_context();
}
END_TEST

/* 1.3 MiB of weights under a cap of 1 MiB, with more x than fits too; then 257 MiB under 256. */
START_TEST(a_tensor_may_be_larger_than_one_allocation)
{
    enum { K = 4096, ROW_BYTES = K / 32 * 34, DISTINCT = 7 };
    size_t cap = _i ? 256 << 20 : 1 << 20, n = _i ? (257 << 20) / ROW_BYTES : 300, m = _i ? 1 : 70;
    driver.allocation_bytes = cap;
    open_context();
    uint8_t *w = malloc(n * ROW_BYTES);
    float *x = malloc(m * K * sizeof *x), *y = malloc(m * n * sizeof *y),
          *twin = malloc(m * DISTINCT * sizeof *twin);
    random_state random = {5};
    random_blocks(&random, CLINEAR_Q8_0, w, DISTINCT * K / 32);
    random_blocks(&random, CLINEAR_F32, (uint8_t *)x, m * K);
    for (size_t j = DISTINCT; j < n; j++)
        memcpy(w + j * ROW_BYTES, w + j % DISTINCT * ROW_BYTES, ROW_BYTES);

    clinear_weights *weights;
    ASSERT_OK(clinear_weights_load(context, CLINEAR_Q8_0, w, n, K, _i ? CLINEAR_BORROW : 0,
                                   &weights, &error));
    ck_assert_uint_eq(clinear_weights_operand(weights).chunk_count, 2);
    ASSERT_OK(clinear_apply(
        weights, x, m, y,
        &(clinear_apply_options){.size = sizeof(clinear_apply_options), .numerics = CLINEAR_EXACT},
        &error));
    ASSERT_OK(clinear_reference(CLINEAR_Q8_0, w, DISTINCT, K, x, m, twin, &error));
    for (size_t at = 0; at < m * n; at++)
        if (y[at] != twin[at / n * DISTINCT + at % n % DISTINCT])
            ck_abort_msg("output %zu is wrong", at);
    clinear_weights_free(weights);
    close_context();
    free(w), free(x), free(y), free(twin);
}
END_TEST

START_TEST(weights_beyond_the_devices_memory_are_refused)
{
    static float w[256][256];
    driver.memory_bytes = 3 * sizeof w / 2;
    open_context();
    clinear_weights *first, *second;
    ASSERT_OK(clinear_weights_load(context, CLINEAR_F32, w, 256, 256, 0, &first, &error));
    ASSERT_FAILS(clinear_weights_load(context, CLINEAR_F32, w, 256, 256, 0, &second, &error),
                 CLINEAR_OUT_OF_MEMORY, "do not fit");
    clinear_weights_free(first);
    ASSERT_OK(clinear_weights_load(context, CLINEAR_F32, w, 256, 256, 0, &second, &error));
    clinear_weights_free(second);
    close_context();
}
END_TEST

static int wide_programs;

static void count_wide_program(void)
{
    wide_programs++;
}

/* A GPU faults on a wide load that is misaligned, where a CPU would only be slower. */
START_TEST(a_host_address_counts_towards_alignment)
{
    static _Alignas(16) float values[8 * 64 + 1];
    driver.sabotaged = driver.find = driver.replacement = "#define W_ALIGN 16";
    driver.on_sabotage = count_wide_program;
    open_context();
    cl_mem w = clCreateBuffer(clinear_context_cl(context), CL_MEM_USE_HOST_PTR, sizeof values - 4,
                              values + _i, NULL);
    cl_mem x = new_buffer(values, sizeof values), y = new_buffer(NULL, sizeof values);
    run_plan(&(clinear_plan_desc){.size = sizeof(clinear_plan_desc),
                                  .m = 1,
                                  .n = 8,
                                  .k = 64,
                                  .x.buffer = x,
                                  .w.buffer = w,
                                  .y.buffer = y,
                                  .kernel = "team"});
    ck_assert_int_eq(wide_programs, _i == 0);
    clReleaseMemObject(w), clReleaseMemObject(x), clReleaseMemObject(y);
    close_context();
}
END_TEST

static long private_kib(void)
{
    const char *line = strstr(read_text("/proc/self/status"), "RssAnon:");
    ck_assert_ptr_nonnull(line);
    return strtol(line + strlen("RssAnon:"), NULL, 10);
}

/* The file is a hole but for one row in each tensor, so it takes no disk. */
START_TEST(two_gigabytes_of_mapped_weights_are_used_in_place)
{
    enum { TENSORS = 16, N = 30840, K = 4096, ROW_BYTES = K / 32 * 34 };
    const size_t each = (size_t)N * ROW_BYTES;
    static uint8_t row[ROW_BYTES];
    static float x[K], y[N];
    float twin;
    random_blocks(&(random_state){1}, CLINEAR_Q8_0, row, K / 32);
    random_blocks(&(random_state){2}, CLINEAR_F32, (uint8_t *)x, K);
    ASSERT_OK(clinear_reference(CLINEAR_Q8_0, row, 1, K, x, 1, &twin, &error));
    int file = open("weights", O_RDWR | O_CREAT, S_IRWXU);
    for (size_t t = 1; t <= TENSORS; t++)
        ck_assert(pwrite(file, row, ROW_BYTES, (off_t)(t * each - ROW_BYTES)) == ROW_BYTES);
    const uint8_t *mapped = mmap(NULL, TENSORS * each, PROT_READ, MAP_SHARED, file, 0);

    driver.memory_bytes = (cl_ulong)4 << 30;
    open_context();
    clinear_weights *weights[TENSORS];
    long before = 0;
    for (size_t t = 0; t < TENSORS; t++) {
        ASSERT_OK(clinear_weights_load(context, CLINEAR_Q8_0, mapped + t * each, N, K,
                                       CLINEAR_BORROW, &weights[t], &error));
        ASSERT_OK(clinear_apply(weights[t], x, 1, y, NULL, &error));
        ck_assert_float_eq_tol(y[N - 1], twin, 0.01F);
        before = t ? before : private_kib(); /* the compiler's memory is not the weights' */
    }
    if (clinear_context_device(context)->unified_memory)
        ck_assert_int_lt(private_kib() - before, 100 << 10);
    for (size_t t = 0; t < TENSORS; t++)
        clinear_weights_free(weights[t]);
    close_context();
}
END_TEST

START_TEST(grids_and_launches_are_bounded)
{
    open_context();
    check_product(&(product){1, 151936, 32, .w = {CLINEAR_Q8_0, .row_multiple = 4},
                             .kernel = "simple:lanes=1x1x1"});
    ck_assert_uint_lt(context->profile.groups, 65536);
    ck_assert_uint_le(driver.most_groups, context->profile.groups);
    ck_assert_uint_gt(driver.most_groups, context->profile.groups / 2);

    driver.most_unflushed = 0;
    context->submission.most_work = context->profile.work = (uint64_t)40 * 40 * 64;
    product large = {70, 70, 64, 2, .has_bias = true, .has_expression = true, .kernel = "tile"};
    ck_assert_uint_ge(check_product(&large).launches, 2 * 70 * 70 / (40 * 40));
    ck_assert_uint_eq(driver.most_unflushed, 1);
    close_context();
}
END_TEST

START_TEST(a_device_with_too_few_arguments_is_refused_by_name)
{
    driver.argument_bytes = 256;
    ASSERT_FAILS(clinear_open(NULL, &context, &error), CLINEAR_NO_DEVICE, "bytes of arguments");
}
END_TEST

START_TEST(f64_sums_are_refused_where_there_are_none)
{
    driver.no_f64 = true;
    open_context();
    ck_assert(!try_product(&(product){1, 2, 3, .numerics = CLINEAR_F64_SUMS}).supported);
    close_context();
}
END_TEST

START_TEST(exact_numerics_are_refused_where_sums_round_otherwise)
{
    driver = _i ? (driver_double){.rounds_to_zero = true}
                : (driver_double){.name = "pthread-i686-a CPU"};
    open_context();
    ck_assert(!try_product(&(product){1, 2, 3, .numerics = CLINEAR_EXACT}).supported);
    close_context();
}
END_TEST

START_TEST(opencl_1_1_suffices)
{
    driver.opencl_1_1 = true;
    open_context();
    ASSERT_OK(apply_layer(context, "simple", &error));
    clinear_plan *empty;
    cl_event gate = clCreateUserEvent(clinear_context_cl(context), NULL), done;
    ASSERT_OK(clinear_plan_create(context, &(clinear_plan_desc){.size = sizeof(clinear_plan_desc)},
                                  &empty, &error));
    ASSERT_OK(clinear_plan_enqueue(empty, NULL, 1, &gate, &done, &error));
    cl_int state;
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    ck_assert_int_gt(state, CL_RUNNING);
    clSetUserEventStatus(gate, CL_COMPLETE);
    ck_assert_int_eq(clWaitForEvents(1, &done), CL_SUCCESS);
    clReleaseEvent(gate);
    clReleaseEvent(done);
    clinear_plan_free(empty);
    bool one_unit = clinear_context_device(context)->compute_units == 1;
    close_context();
    ck_assert_int_eq(
        clinear_open(&(clinear_options){.size = sizeof(clinear_options), .compute_units = 1},
                     &context, NULL),
        one_unit ? CLINEAR_OK : CLINEAR_UNSUPPORTED);
    close_context();
}
END_TEST

/* .ci/run makes the locales. Elsewhere the test runs in them only if they are installed. */
START_TEST(a_decimal_comma_and_a_dotless_i_change_nothing)
{
    const char *locale = _i ? "tr_TR.UTF-8" : "de_DE.UTF-8";
    if (!setlocale(LC_ALL, locale))
        ck_assert_msg(!getenv("CI"), "the locale %s is missing", locale);
    ck_assert_ptr_nonnull(clinear_type_find("iq4_nl"));
    open_context();
    check_product(&(product){2, 3, 64, .w.type = CLINEAR_IQ4_NL, .alpha = 0.25F, .beta = 0.25F,
                             .has_expression = true, .kernel = "simple"});
    close_context();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("weak");
    TCase *tests = slow_case(suite, "weak");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    add_sampled_loop(tests, small_groups_and_little_local_memory_suffice, 4, 2);
    tcase_add_loop_test(tests, a_tensor_may_be_larger_than_one_allocation, 0, 2);
    tcase_add_test(tests, weights_beyond_the_devices_memory_are_refused);
    tcase_add_test(tests, two_gigabytes_of_mapped_weights_are_used_in_place);
    tcase_add_loop_test(tests, a_host_address_counts_towards_alignment, 0, 2);
    tcase_add_test(tests, grids_and_launches_are_bounded);
    tcase_add_test(tests, a_device_with_too_few_arguments_is_refused_by_name);
    tcase_add_test(tests, f64_sums_are_refused_where_there_are_none);
    tcase_add_loop_test(tests, exact_numerics_are_refused_where_sums_round_otherwise, 0, 2);
    tcase_add_test(tests, opencl_1_1_suffices);
    tcase_add_loop_test(tests, a_decimal_comma_and_a_dotless_i_change_nothing, 0, 2);
    return suite;
}

/* What the library asks of a driver: how many programs, in which order, and who waits for whom. */
#include "driver/double.h"
#include "driver/layer.h"
#include "op/product_case.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

START_TEST(chunks_share_their_programs)
{
    driver.type = _i ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    open_context();
    layout rows = {.cuts = 3, .cut_rows_only = true};
    product cut = {20, 50, 96, .x = rows, .w = rows, .y = rows, .seed = 1};
    cut.w.type = CLINEAR_Q8_0;
    ck_assert_uint_ge(check_product(&cut).launches, 8);
    ck_assert_uint_eq(driver.sources, 1);

    /* One more each for whole sums, cut sums and parts of a block. */
    cut.x.cut_rows_only = cut.w.cut_rows_only = cut.y.cut_rows_only = false;
    ck_assert_uint_ge(check_product(&cut).launches, 20);
    ck_assert_uint_le(driver.sources, 4);
    close_context();
}
END_TEST

/* Returns the programs that it took. */
static size_t plan_a_prompt(cln_work work)
{
    size_t sources = driver.sources;
    work.job.format = cln_format_of(CLINEAR_Q8_0);
    work.job.numerics = cln_numerics_get(CLINEAR_ROUNDED);
    work.job.m = work.job.n = work.job.k = 64, work.job.batch = 1, work.job.scratch_bytes = 1 << 20;
    cln_case own;
    cln_kernel kernel;
    cln_case_begin(&own, cln_venue_of(context), &work);
    ASSERT_OK(cln_kernel_parse("quilt", &kernel, &error));
    ASSERT_OK(cln_product_case_make(&own, &error));
    ASSERT_OK(cln_product_case_launch(&own, context, &kernel, &error));
    cln_case_close(&own);
    return driver.sources - sources;
}

START_TEST(a_prompts_norm_and_addition_take_no_program)
{
    open_context();
    ck_assert_uint_ge(plan_a_prompt((cln_work){0}), 2);
    ck_assert_uint_eq(plan_a_prompt((cln_work){.job.normed = true}), 0);
    ck_assert_uint_eq(plan_a_prompt((cln_work){.ending = &cln_one_addition, .sides = {CLN_LIKE_Y}}),
                      0);
    close_context();
}
END_TEST

static clinear_plan *make_plan(cl_mem in, cl_mem out)
{
    const clinear_plan_desc desc = {.size = sizeof desc,
                                    .m = 1,
                                    .n = 2,
                                    .k = 4,
                                    .x.buffer = in,
                                    .w.buffer = in,
                                    .y.buffer = out,
                                    .kernel = "simple"};
    clinear_plan *plan;
    ASSERT_OK(clinear_plan_create(context, &desc, &plan, &error));
    return plan;
}

START_TEST(kernels_are_released_newest_first)
{
    enum { PLANS = 100 };
    open_context();
    cl_mem in = new_buffer(NULL, 32), out = new_buffer(NULL, 32);
    clinear_plan *plans[PLANS];
    for (size_t i = 0; i < PLANS; i++)
        plans[i] = make_plan(in, out);
    for (size_t i = 0; i < PLANS; i++)
        clinear_plan_free(plans[i * 37 % PLANS]);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    close_context();
    ck_assert(driver.kernels_passed == 0 && driver.objects == 0);
}
END_TEST

START_TEST(an_event_of_the_contexts_queue_is_flushed)
{
    open_context();
    cl_mem in = new_buffer((float[8]){0}, 32), out = new_buffer(NULL, 32);
    clinear_plan *plan = make_plan(in, out);
    cl_event done;
    ASSERT_OK(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
    ck_assert_uint_eq(driver.flushes, 0);
    ASSERT_OK(clinear_plan_enqueue(plan, _i ? clinear_context_queue(context) : NULL, 0, NULL, &done,
                                   &error));
    ck_assert_uint_eq(driver.flushes, 1);
    clReleaseEvent(done);
    clinear_plan_free(plan);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    close_context();
}
END_TEST

static void *make_a_ready_call(void *unused)
{
    (void)unused;
    return apply_layer(context, "simple", NULL) == CLINEAR_OK ? context : NULL;
}

static void *ready_call_result;

static void wait_for_another_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, make_a_ready_call, NULL) != 0 ||
        pthread_timedjoin_np(thread, &ready_call_result, &(struct timespec){time(NULL) + 60, 0}) !=
            0)
        abort();
}

START_TEST(a_build_does_not_hold_up_ready_calls)
{
    open_context();
    ASSERT_OK(apply_layer(context, "simple", &error));
    driver.sabotaged = driver.find = driver.replacement = "define SLICE 4";
    driver.on_sabotage = wait_for_another_thread;
    ASSERT_OK(apply_layer(context, "simple:slice=4", &error));
    ck_assert_ptr_eq(ready_call_result, context);
    close_context();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("costs");
    TCase *tests = slow_case(suite, "costs");
    tcase_add_loop_test(tests, chunks_share_their_programs, 0, 2);
    tcase_add_test(tests, a_prompts_norm_and_addition_take_no_program);
    tcase_add_test(tests, kernels_are_released_newest_first);
    tcase_add_loop_test(tests, an_event_of_the_contexts_queue_is_flushed, 0, 2);
    tcase_add_test(tests, a_build_does_not_hold_up_ready_calls);
    return suite;
}

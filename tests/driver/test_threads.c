/* Threads, and contexts side by side and in turn. .ci/run also runs this under ThreadSanitizer. */
#include "driver/layer.h"
#include "files/scratch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS = 8, CALLS = 20 };

static const clinear_options cached = {
    .size = sizeof cached, .cache_dir = ".", .log = fail_on_warning};

static void in_threads(void *(*work)(void *), void *data)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work, data), 0);
    for (int i = 0; i < THREADS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        ck_assert_ptr_null(failed);
    }
}

/* Plans of its own on a queue of its own, between calls that share the context's staging buffers.
 */
static void *use_the_context(void *shared)
{
    const float w[] = {1, 2, 3, 4};
    cl_context cl = clinear_context_cl(shared);
    cl_command_queue queue = clCreateCommandQueue(cl, clinear_context_device(shared)->id, 0, NULL);
    cl_mem in = clCreateBuffer(cl, CL_MEM_COPY_HOST_PTR, sizeof w, (void *)w, NULL),
           out = clCreateBuffer(cl, 0, sizeof w, NULL, NULL);
    bool right = true;
    for (int call = 0; call < CALLS && right; call++) {
        float y[2] = {0};
        right =
            clinear_matvec(shared, CLINEAR_F32, 2, 2, in, 0, in, 2, out, 0, queue, NULL, NULL) ==
                CLINEAR_OK &&
            apply_layer(shared, "simple", NULL) == CLINEAR_OK &&
            clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL) == CL_SUCCESS &&
            y[0] == 11 && y[1] == 25;
    }
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
    return right ? NULL : shared;
}

static void *use_a_context_each(void *options)
{
    clinear_error error;
    if (open_and_apply_layer(options, "simple", &error) == CLINEAR_OK)
        return NULL;
    fprintf(stderr, "%s\n", error.message);
    return options;
}

static void *open_a_context(void *options)
{
    clinear_context *own;
    clinear_status status = clinear_open(options, &own, NULL);
    clinear_close(own);
    return status == CLINEAR_OK ? NULL : options;
}

/* Each test is a process of its own, so these are its first calls of the driver. */
START_TEST(threads_start_the_driver_at_once)
{
    in_threads(open_a_context, (void *)&cached);
}
END_TEST

START_TEST(threads_share_a_context_with_a_cold_cache)
{
    ASSERT_OK(clinear_open(&cached, &context, &error));
    in_threads(use_the_context, context);
    close_context();
}
END_TEST

START_TEST(threads_with_a_context_each_share_a_cold_cache)
{
    in_threads(use_a_context_each, (void *)&cached);
}
END_TEST

/* PoCL before 6.0 aborts if a kernel's widest launch so far overlaps narrower ones. */
static void *launch_ever_wider(void *shared)
{
    enum { K = 4096, MOST_N = 400 };
    cl_context cl = clinear_context_cl(shared);
    cl_command_queue queue = clCreateCommandQueue(cl, clinear_context_device(shared)->id, 0, NULL);
    cl_mem in = clCreateBuffer(cl, 0, sizeof(float) * K * MOST_N, NULL, NULL),
           out = clCreateBuffer(cl, 0, sizeof(float) * MOST_N, NULL, NULL);
    clinear_plan_desc desc = {sizeof desc,
                              .m = 1,
                              .k = K,
                              .x.buffer = in,
                              .w.buffer = in,
                              .y.buffer = out,
                              .kernel = "simple:lanes=1x1x1"};
    bool ran = true;
    for (desc.n = 1; desc.n <= MOST_N && ran; desc.n++) {
        clinear_plan *plan;
        ran = clinear_plan_create(shared, &desc, &plan, NULL) == CLINEAR_OK &&
              clinear_plan_enqueue(plan, queue, 0, NULL, NULL, NULL) == CLINEAR_OK;
        clinear_plan_free(plan);
    }
    ran &= clFinish(queue) == CL_SUCCESS;
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
    return ran ? NULL : shared;
}

START_TEST(threads_launch_a_kernel_ever_wider)
{
    setenv("POCL_MAX_PTHREAD_COUNT", "8", true);
    ASSERT_OK(clinear_open(&cached, &context, &error));
    in_threads(launch_ever_wider, context);
    close_context();
}
END_TEST

typedef struct {
    clinear_plan *plan;
    cl_command_queue queue;
    atomic_bool stops;
} busy_loop;

static void *keep_running(void *data)
{
    busy_loop *loop = data;
    bool ran = true;
    while (ran && !loop->stops)
        ran = clinear_plan_enqueue(loop->plan, loop->queue, 0, NULL, NULL, NULL) == CLINEAR_OK &&
              clFinish(loop->queue) == CL_SUCCESS;
    return ran ? NULL : data;
}

static clinear_plan *plan_long_sum(clinear_context *on)
{
    enum { K = 1 << 17 };
    cl_mem in = clCreateBuffer(clinear_context_cl(on), 0, sizeof(float) * K, NULL, NULL),
           out = clCreateBuffer(clinear_context_cl(on), 0, sizeof(float), NULL, NULL);
    const clinear_plan_desc desc = {
        sizeof desc,    .m = 1,         .n = 1,          .k = K,
        .x.buffer = in, .w.buffer = in, .y.buffer = out, .kernel = "simple:lanes=1x1x1"};
    clinear_plan *plan;
    ASSERT_OK(clinear_plan_create(on, &desc, &plan, &error));
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    return plan;
}

/* PoCL before 6.0 loads a kernel once more when it is asked for a binary. */
START_TEST(a_context_saves_a_program_that_another_is_running)
{
    const clinear_options uncached = {sizeof uncached, .cache_dir = ".",
                                      .flags = CLINEAR_NO_PROGRAM_CACHE};
    ASSERT_OK(clinear_open(&uncached, &context, &error));
    busy_loop loop = {plan_long_sum(context), clinear_context_queue(context), false};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_running, &loop), 0);
    clinear_context *other;
    ASSERT_OK(clinear_open(&cached, &other, &error));
    clinear_plan_free(plan_long_sum(other));
    clinear_close(other);
    void *failed;
    loop.stops = true;
    pthread_join(thread, &failed);
    ck_assert_ptr_null(failed);
    clinear_plan_free(loop.plan);
    close_context();
}
END_TEST

START_TEST(fifty_contexts_in_turn)
{
    for (int i = 0; i < 50; i++)
        ASSERT_OK(open_and_apply_layer(&cached, "simple", &error));
}
END_TEST

/* PoCL makes two devices on request. With another driver alone, both contexts are on its one. */
START_TEST(two_devices_at_once)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    clinear_devices *devices;
    clinear_context *first, *second;
    ASSERT_OK(clinear_devices_list(&devices, &error));
    ASSERT_OK(clinear_open(
        &(clinear_options){.size = sizeof(clinear_options), .device = "0", .cache_dir = "."},
        &first, &error));
    ASSERT_OK(clinear_open(&(clinear_options){.size = sizeof(clinear_options),
                                              .device = clinear_devices_at(devices, 1) ? "1" : "0",
                                              .cache_dir = "."},
                           &second, &error));
    ASSERT_OK(apply_layer(first, "simple", &error));
    ASSERT_OK(apply_layer(second, "simple", &error));
    clinear_close(first);
    ASSERT_OK(apply_layer(second, "simple", &error));
    clinear_close(second);
    clinear_devices_free(devices);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tests = slow_case(suite, "threads");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, threads_start_the_driver_at_once);
    tcase_add_test(tests, threads_share_a_context_with_a_cold_cache);
    tcase_add_test(tests, threads_with_a_context_each_share_a_cold_cache);
    tcase_add_test(tests, threads_launch_a_kernel_ever_wider);
    tcase_add_test(tests, a_context_saves_a_program_that_another_is_running);
    tcase_add_test(tests, fifty_contexts_in_turn);
    tcase_add_test(tests, two_devices_at_once);
    return suite;
}

#include "support/device.h"

#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_SECONDS = 1200 };

clinear_context *context;

void fail_on_warning(void *data, clinear_log_level level, const char *line)
{
    (void)data;
    if (level == CLINEAR_LOG_WARNING)
        ck_abort_msg("an unexpected warning: %s", line);
}

void open_context(void)
{
    /* Asking a driver for a binary can double the time of a build. */
    const clinear_options options = {.size = sizeof options,
                                     .log = fail_on_warning,
                                     .flags = CLINEAR_NO_PROGRAM_CACHE | CLINEAR_NO_TUNING};
    clinear_error error;
    if (clinear_open(&options, &context, &error) != CLINEAR_OK)
        ck_abort_msg("this test needs an OpenCL device: %s", error.message);
}

void close_context(void)
{
    clinear_close(context);
    context = NULL;
}

TCase *slow_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    return tests;
}

TCase *device_case(Suite *suite, const char *name)
{
    TCase *tests = slow_case(suite, name);
    tcase_add_checked_fixture(tests, open_context, close_context);
    return tests;
}

void add_sampled_loop(TCase *tests, const TTest *test, int count, int one_in)
{
    char *share = getenv("TEST_SHARE");
    int first = 0, shares = 1;
    if (share && *share) {
        first = (int)strtol(share, &share, 10);
        shares = *share == '/' ? (int)strtol(share + 1, &share, 10) : 0;
    }
    if (first < 0 || first >= shares || count == 0) {
        fputs(count ? "TEST_SHARE must be I/N, with I under N\n" : "a loop has no turn\n", stderr);
        exit(EXIT_FAILURE);
    }
    if (shares == 1 && test_depth() == 1)
        shares = one_in, first = (int)(test_seed() % (uint64_t)one_in);
    first >>= share_halvings;
    share_missed_a_loop |= first >= count;
    for (int i = first; i < count; i += shares)
        tcase_add_loop_test(tests, test, i, i + 1);
}

void add_shared_loop(TCase *tests, const TTest *test, int count)
{
    add_sampled_loop(tests, test, count, 1);
}

const clinear_type_info *supported_type(size_t index)
{
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        if (type->supported && index-- == 0)
            break;
    return type;
}

int supported_type_count(void)
{
    int count = 0;
    while (supported_type((size_t)count))
        count++;
    return count;
}

cl_mem new_buffer(const void *bytes, size_t size)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(clinear_context_cl(context),
                                   CL_MEM_READ_WRITE | (bytes ? CL_MEM_COPY_HOST_PTR : 0), size,
                                   (void *)bytes, &code);
    ck_assert_int_eq(code, CL_SUCCESS);
    return buffer;
}

void read_buffer(cl_mem buffer, size_t offset, void *bytes, size_t size)
{
    ck_assert_int_eq(clEnqueueReadBuffer(clinear_context_queue(context), buffer, CL_TRUE, offset,
                                         size, bytes, 0, NULL, NULL),
                     CL_SUCCESS);
}

void run_plan(const clinear_plan_desc *desc)
{
    clinear_plan *plan;
    ASSERT_OK(clinear_plan_create(context, desc, &plan, &error));
    ASSERT_OK(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
    clinear_plan_free(plan);
}

uint64_t test_seed(void)
{
    const char *seed = getenv("TEST_SEED");
    return seed && *seed ? strtoull(seed, NULL, 10) : 1;
}

int test_depth(void)
{
    const char *depth = getenv("TEST_DEPTH");
    return depth && *depth ? (int)strtol(depth, NULL, 10) : 1;
}

/* Plans: chunks, control, events and queues. */
#include "op/context.h"
#include "support/product.h"

#include <math.h>
#include <stdlib.h>

/* y = {17, 39} */
static const float w_values[] = {1, 2, 3, 4}, x_values[] = {5, 6}, unwritten[] = {-1, -1};
static clinear_plan_desc small;

static void make_small(void)
{
    small = (clinear_plan_desc){
        .size = sizeof(clinear_plan_desc), .m = 1, .n = 2, .k = 2, .kernel = "simple"};
    small.x.buffer = new_buffer(x_values, sizeof x_values);
    small.w.buffer = new_buffer(w_values, sizeof w_values);
    small.y.buffer = new_buffer(unwritten, sizeof unwritten);
}

static void free_small(void)
{
    clReleaseMemObject(small.x.buffer);
    clReleaseMemObject(small.w.buffer);
    clReleaseMemObject(small.y.buffer);
}

static void assert_y(float first, float second)
{
    float y[2];
    read_buffer(small.y.buffer, 0, y, sizeof y);
    ck_assert_float_eq(y[0], first);
    ck_assert_float_eq(y[1], second);
}

START_TEST(launches_grow_with_the_overlaps)
{
    product cut = {1,
                   300,
                   64,
                   .w = {.cuts = MAX_CUTS, .cut_rows_only = true},
                   .y.cuts = MAX_CUTS,
                   .kernel = "simple"};
    size_t launches = check_product(&cut).launches;
    ck_assert_uint_gt(launches, MAX_CUTS);
    ck_assert_uint_le(launches, 2 * MAX_CUTS + 1);
}
END_TEST

START_TEST(x_may_be_cut_inside_a_block_of_w)
{
    check_product(&(product){2, 9, 160, .x.cuts = MAX_CUTS, .w = {CLINEAR_Q8_0, .cuts = 3},
                             .y.cuts = 2, .beta = 0.5F, .has_bias = true, .kernel = "simple"});
}
END_TEST

START_TEST(spare_capacity_is_ignored)
{
    clinear_plan_desc desc = small;
    const clinear_chunk chunks[] = {{small.y.buffer, 4, 4000}, {small.x.buffer, 0, 8}};
    desc.n = 1;
    desc.y = (clinear_operand){.chunks = chunks, .chunk_count = 2};
    run_plan(&desc);
    assert_y(-1, 17);
}
END_TEST

START_TEST(a_condition_of_zero_writes_nothing)
{
    const char *const kernels[] = {"simple", "team", "tile", "stream", "panel"};
    small.kernel = kernels[_i];
    small.condition = new_buffer((cl_uint[]){1, 0}, 8);
    small.condition_offset = 4;
    clinear_plan *plan;
    ASSERT_OK(clinear_plan_create(context, &small, &plan, &error));
    ASSERT_OK(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
    assert_y(-1, -1);
    clEnqueueCopyBuffer(clinear_context_queue(context), small.condition, small.condition, 0, 4, 4,
                        0, NULL, NULL);
    ASSERT_OK(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
    assert_y(17, 39);
    clinear_plan_free(plan);
    clReleaseMemObject(small.condition);
}
END_TEST

START_TEST(an_alpha_of_zero_reads_neither_x_nor_w)
{
    run_plan(&(clinear_plan_desc){.size = sizeof(clinear_plan_desc),
                                  .m = 1,
                                  .n = 2,
                                  .k = 2,
                                  .y = small.y,
                                  .alpha = &(float){0},
                                  .beta = 3});
    assert_y(-3, -3);
}
END_TEST

START_TEST(a_bad_expression_gives_the_compilers_message)
{
    clinear_plan *plan;
    context->device.logger.write = NULL; /* this warning is expected */
    small.expression = "value + no_such_name";
    ASSERT_FAILS(clinear_plan_create(context, &small, &plan, &error), CLINEAR_BUILD_FAILED,
                 "no_such_name");
    small.expression = "value + 0.5f * column // a comment";
    run_plan(&small);
    assert_y(17, 39.5F);
}
END_TEST

/* The first pass has one launch, the second a chain of them, and the third none. */
START_TEST(enqueueing_waits_for_events_and_not_on_the_host)
{
    const clinear_chunk halves[] = {{small.x.buffer, 0, 4}, {small.x.buffer, 4, 4}};
    clinear_plan_desc desc = small;
    if (_i == 1)
        desc.x = (clinear_operand){.chunks = halves, .chunk_count = 2};
    desc.m = _i < 2;

    cl_device_id id = clinear_context_device(context)->id;
    cl_command_queue_properties offered;
    clGetDeviceInfo(id, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL);
    cl_command_queue queue = clCreateCommandQueue(
        clinear_context_cl(context), id, offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(clinear_context_cl(context), NULL), done;
    clinear_plan *plan;
    ASSERT_OK(clinear_plan_create(context, &desc, &plan, &error));
    ASSERT_OK(clinear_plan_enqueue(plan, queue, 1, &gate, &done, &error));
    clinear_plan_free(plan);
    run_plan(&(clinear_plan_desc){.size = sizeof(clinear_plan_desc),
                                  .m = 1,
                                  .n = 1,
                                  .k = 1,
                                  .x = small.x,
                                  .w = small.w,
                                  .y = small.y,
                                  .kernel = "simple"});
    assert_y(5, -1);

    cl_int state;
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    ck_assert_int_gt(state, CL_RUNNING);
    clSetUserEventStatus(gate, CL_COMPLETE);
    ck_assert_int_eq(clWaitForEvents(1, &done), CL_SUCCESS);
    assert_y(desc.m ? 17 : 5, desc.m ? 39 : -1);
    clReleaseEvent(gate);
    clReleaseEvent(done);
    clReleaseCommandQueue(queue);
}
END_TEST

START_TEST(a_context_may_work_on_the_callers_queue)
{
    clinear_context *owner = context;
    ASSERT_OK(clinear_open(&(clinear_options){.size = sizeof(clinear_options),
                                              .queue = clinear_context_queue(owner),
                                              .log = fail_on_warning,
                                              .flags = CLINEAR_NO_PROGRAM_CACHE},
                           &context, &error));
    ck_assert_ptr_eq(clinear_context_cl(context), clinear_context_cl(owner));
    run_plan(&small);
    close_context();
    context = owner;
    assert_y(17, 39);
}
END_TEST

/* Offsets of 2^31 and 2^32 bytes, on a device whose buffers can be so large. */
START_TEST(offsets_do_not_wrap)
{
    const size_t offset = (size_t)1 << (31 + _i);
    clinear_plan_desc desc = small;
    if (clinear_context_device(context)->max_allocation_bytes < offset + 64) {
        clinear_plan *plan;
        desc.w.offset = offset;
        ASSERT_FAILS(clinear_plan_create(context, &desc, &plan, &error), CLINEAR_INVALID_ARGUMENT,
                     "but its buffer has 16");
        return;
    }
    cl_mem large = new_buffer(NULL, offset + 64);
    cl_command_queue queue = clinear_context_queue(context);
    clEnqueueCopyBuffer(queue, small.w.buffer, large, 0, offset, 16, 0, NULL, NULL);
    clEnqueueCopyBuffer(queue, small.x.buffer, large, 0, offset + 16, 8, 0, NULL, NULL);
    desc.w = (clinear_operand){.buffer = large, .offset = offset};
    desc.x = (clinear_operand){.buffer = large, .offset = offset + 16};
    desc.y = (clinear_operand){.buffer = large, .offset = offset + 32};
    run_plan(&desc);
    clEnqueueCopyBuffer(queue, large, small.y.buffer, offset + 32, 0, 8, 0, NULL, NULL);
    assert_y(17, 39);
    clReleaseMemObject(large);
}
END_TEST

START_TEST(compute_units_are_limited_or_refused)
{
    clinear_context *whole = context;
    clinear_error error;
    clinear_status status = clinear_open(&(clinear_options){.size = sizeof(clinear_options),
                                                            .compute_units = 1,
                                                            .log = fail_on_warning,
                                                            .flags = CLINEAR_NO_PROGRAM_CACHE},
                                         &context, &error);
    if (status == CLINEAR_OK) {
        ck_assert_uint_eq(clinear_context_device(context)->compute_units, 1);
        check_product(&(product){2, 9, 64, .kernel = "simple"});
        close_context();
    } else {
        ck_assert_int_eq(status, CLINEAR_UNSUPPORTED);
        ck_assert_ptr_nonnull(strstr(error.message, "cannot limit"));
    }
    context = whole;
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("plans");
    TCase *tests = device_case(suite, "plans");
    tcase_add_checked_fixture(tests, make_small, free_small);
    tcase_add_test(tests, launches_grow_with_the_overlaps);
    tcase_add_test(tests, x_may_be_cut_inside_a_block_of_w);
    tcase_add_test(tests, spare_capacity_is_ignored);
    tcase_add_loop_test(tests, a_condition_of_zero_writes_nothing, 0, 5);
    tcase_add_test(tests, an_alpha_of_zero_reads_neither_x_nor_w);
    tcase_add_test(tests, a_bad_expression_gives_the_compilers_message);
    tcase_add_loop_test(tests, enqueueing_waits_for_events_and_not_on_the_host, 0, 3);
    tcase_add_test(tests, a_context_may_work_on_the_callers_queue);
    tcase_add_loop_test(tests, offsets_do_not_wrap, 0, 2);
    tcase_add_test(tests, compute_units_are_limited_or_refused);
    return suite;
}

/* Level 1: host arrays pass through the context's staging buffers, some rows at a time. */
#include "base/descriptor.h"
#include "base/mapped.h"
#include "base/sizes.h"
#include "device/driver.h"
#include "op/planner.h"
#include "op/weights.h"

enum { MAX_STAGE_BYTES = 64 << 20 };

/* A stage's buffer, retained for one call: while that call plans, another may grow the stage. */
static clinear_status hold(const cln_device *device, cln_stage *stage, uint64_t floats,
                           cl_mem *held, clinear_error *error)
{
    uint64_t size = floats * sizeof(float);
    if (size == 0)
        return CLINEAR_OK;
    if (size > stage->size) {
        if (stage->buffer)
            clReleaseMemObject(stage->buffer);
        *stage = (cln_stage){0};
        CLN_TRY(cln_buffer_create(device, CL_MEM_READ_WRITE, size, NULL, &stage->buffer, error));
        stage->size = size;
    }
    CLN_TRY(cln_driver(clRetainMemObject(stage->buffer), "retain a buffer", error));
    *held = stage->buffer;
    return CLINEAR_OK;
}

static clinear_status hold_stages(clinear_context *context, clinear_plan_desc *desc, bool has_bias,
                                  clinear_error *error)
{
    const cln_device *device = &context->device;
    CLN_TRY(hold(device, &context->y, desc->m * desc->n, &desc->y.buffer, error));
    CLN_TRY(hold(device, &context->x, desc->m * desc->k, &desc->x.buffer, error));
    return hold(device, &context->bias, has_bias ? desc->n : 0, &desc->bias.buffer, error);
}

static clinear_status upload(cl_command_queue queue, cl_mem buffer, const float *values,
                             uint64_t count, clinear_error *error)
{
    if (!buffer)
        return CLINEAR_OK;
    return cln_driver(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0,
                                           (size_t)count * sizeof *values, values, 0, NULL, NULL),
                      "copy an input to the device", error);
}

typedef struct {
    const float *x, *bias;
    float *y;
} arrays;

static clinear_status run(cl_command_queue queue, const clinear_plan *plan,
                          const clinear_plan_desc *desc, arrays host, clinear_error *error)
{
    CLN_TRY(upload(queue, desc->x.buffer, host.x, desc->m * desc->k, error));
    CLN_TRY(upload(queue, desc->bias.buffer, host.bias, desc->n, error));

    /* Only its event tells that a kernel has failed. */
    cl_event done;
    CLN_TRY(clinear_plan_enqueue(plan, queue, 0, NULL, &done, error));
    cl_int code =
        clEnqueueReadBuffer(queue, desc->y.buffer, CL_TRUE, 0,
                            (size_t)(desc->m * desc->n) * sizeof *host.y, host.y, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clWaitForEvents(1, &done);
    clReleaseEvent(done);
    CLN_TRY(cln_driver(code, "get the result", error));
    return cln_check_mapped(plan->borrowed, error);
}

/* Planning may build a program, so it happens outside the lock. */
static clinear_status plan_and_run(clinear_context *context, clinear_plan_desc *desc, arrays host,
                                   clinear_error *error)
{
    pthread_mutex_lock(&context->stage_lock);
    clinear_status status = hold_stages(context, desc, host.bias != NULL, error);
    pthread_mutex_unlock(&context->stage_lock);
    if (status != CLINEAR_OK)
        return status;
    clinear_plan *plan;
    CLN_TRY(clinear_plan_create(context, desc, &plan, error));

    pthread_mutex_lock(&context->stage_lock);
    status = run(context->device.side_queue, plan, desc, host, error);
    if (status != CLINEAR_OK)
        clFinish(context->device.side_queue); /* an upload may still be reading x */
    pthread_mutex_unlock(&context->stage_lock);
    clinear_plan_free(plan);
    return status;
}

static clinear_status apply_rows(const clinear_weights *weights, const float *x, uint64_t m,
                                 float *y, const clinear_apply_options *options,
                                 clinear_error *error)
{
    clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = m,
        .n = weights->n,
        .k = weights->k,
        .w = clinear_weights_operand(weights),
        .activation = options->activation,
        .numerics = options->numerics,
        .kernel = options->kernel,
    };
    clinear_status status =
        plan_and_run(weights->context, &desc, (arrays){x, options->bias, y}, error);
    const cl_mem held[] = {desc.x.buffer, desc.y.buffer, desc.bias.buffer};
    for (size_t i = 0; i < CLN_COUNT(held); i++)
        if (held[i])
            clReleaseMemObject(held[i]);
    return status;
}

static bool overlap(const float *a, uint64_t a_count, const float *b, uint64_t b_count)
{
    return a && a_count && b_count && (uintptr_t)a < (uintptr_t)b + b_count * sizeof *b &&
           (uintptr_t)b < (uintptr_t)a + a_count * sizeof *a;
}

static clinear_status check_arrays(const clinear_weights *weights, const float *x, uint64_t m,
                                   const float *y, const float *bias, clinear_error *error)
{
    uint64_t x_count = cln_mul(m, weights->k), y_count = cln_mul(m, weights->n);
    if (cln_max(x_count, y_count) >= SIZE_MAX / 2 / sizeof *x)
        return CLN_INVALID(error, "the size of x or y overflows");
    if ((x_count && !x) || (y_count && !y))
        return CLN_INVALID(error, "%s is NULL", x_count && !x ? "x" : "y");
    if (overlap(x, x_count, y, y_count))
        return CLN_INVALID(error, "y overlaps x");
    if (overlap(bias, weights->n, y, y_count))
        return CLN_INVALID(error, "y overlaps bias");
    return CLINEAR_OK;
}

clinear_status clinear_apply(const clinear_weights *weights, const float *x, uint64_t m, float *y,
                             const clinear_apply_options *options, clinear_error *error)
{
    if (!weights)
        return CLN_INVALID(error, "weights is NULL");
    clinear_apply_options wanted;
    CLN_TRY(cln_read_descriptor(&wanted, sizeof wanted, options,
                                CLN_SIZE_THROUGH(clinear_apply_options, numerics), error));
    CLN_TRY(cln_driver_usable(error));
    CLN_TRY(check_arrays(weights, x, m, y, wanted.bias, error));
    if (m == 0 || weights->n == 0)
        return CLINEAR_OK;

    const clinear_device_info *device = clinear_context_device(weights->context);
    uint64_t row_bytes = cln_max(weights->n, weights->k) * sizeof *x;
    if (row_bytes > device->max_allocation_bytes)
        return CLN_UNSUPPORTED(
            error,
            "one row of x or y is larger than the device's largest buffer: use a plan with chunks");
    uint64_t rows = cln_max(1, cln_min(device->max_allocation_bytes, MAX_STAGE_BYTES) / row_bytes);

    for (uint64_t done = 0; done < m; done += rows)
        CLN_TRY(apply_rows(weights, x ? x + done * weights->k : NULL, cln_min(rows, m - done),
                           y + done * weights->n, &wanted, error));
    return CLINEAR_OK;
}

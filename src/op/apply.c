/* Level 1: host arrays pass through the context's staging buffers, some rows at a time. */
#include "base/descriptor.h"
#include "base/sizes.h"
#include "device/driver.h"
#include "op/plan.h"
#include "op/weights.h"

enum { MAX_STAGE_BYTES = 64 << 20 };

static clinear_status make_room(const cln_device *device, cln_stage *stage, uint64_t size,
                                clinear_error *error)
{
    if (size <= stage->size)
        return CLINEAR_OK;
    if (stage->buffer)
        clReleaseMemObject(stage->buffer);
    *stage = (cln_stage){0};
    CLN_TRY(cln_buffer_create(device, CL_MEM_READ_WRITE, size, NULL, &stage->buffer, error));
    stage->size = size;
    return CLINEAR_OK;
}

static clinear_status upload(const cln_device *device, cln_stage *stage, const float *values,
                             uint64_t count, clinear_error *error)
{
    if (count == 0)
        return CLINEAR_OK;
    CLN_TRY(make_room(device, stage, count * sizeof *values, error));
    return cln_driver(clEnqueueWriteBuffer(device->side_queue, stage->buffer, CL_FALSE, 0,
                                           count * sizeof *values, values, 0, NULL, NULL),
                      "copy an input to the device", error);
}

static clinear_status apply_rows(const clinear_weights *weights, const float *x, uint64_t m,
                                 float *y, const clinear_apply_options *options,
                                 clinear_error *error)
{
    clinear_context *context = weights->context;
    const cln_device *device = &context->device;
    uint64_t y_bytes = m * weights->n * sizeof *y;
    CLN_TRY(make_room(device, &context->y, y_bytes, error));
    CLN_TRY(upload(device, &context->x, x, m * weights->k, error));
    CLN_TRY(upload(device, &context->bias, options->bias, options->bias ? weights->n : 0, error));
    const clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = m,
        .n = weights->n,
        .k = weights->k,
        .x.buffer = context->x.buffer,
        .w = clinear_weights_operand(weights),
        .y.buffer = context->y.buffer,
        .bias.buffer = options->bias ? context->bias.buffer : NULL,
        .activation = options->activation,
        .numerics = options->numerics,
        .kernel = options->kernel,
    };
    CLN_TRY(cln_run_once(context, &desc, device->side_queue, NULL, error));
    return cln_driver(clEnqueueReadBuffer(device->side_queue, context->y.buffer, CL_TRUE, 0,
                                          y_bytes, y, 0, NULL, NULL),
                      "get the result", error);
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
    CLN_TRY(check_arrays(weights, x, m, y, wanted.bias, error));
    if (m == 0 || weights->n == 0)
        return CLINEAR_OK;

    clinear_context *context = weights->context;
    const clinear_device_info *device = clinear_context_device(context);
    uint64_t row_bytes = cln_max(weights->n, weights->k) * sizeof *x;
    if (row_bytes > device->max_allocation_bytes)
        return CLN_UNSUPPORTED(
            error,
            "one row of x or y is larger than the device's largest buffer: use a plan with chunks");
    uint64_t rows = cln_max(1, cln_min(device->max_allocation_bytes, MAX_STAGE_BYTES) / row_bytes);

    pthread_mutex_lock(&context->stage_lock);
    clinear_status status = CLINEAR_OK;
    for (uint64_t done = 0; done < m && status == CLINEAR_OK; done += rows)
        status = apply_rows(weights, x ? x + done * weights->k : NULL, cln_min(rows, m - done),
                            y + done * weights->n, &wanted, error);
    if (status != CLINEAR_OK)
        clFinish(context->device.side_queue); /* an upload may still be reading x */
    pthread_mutex_unlock(&context->stage_lock);
    return status;
}

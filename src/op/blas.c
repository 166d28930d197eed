/* Level 2: each call is a plan, run once. */
#include "base/error.h"
#include "base/sizes.h"
#include "op/plan.h"

#include <stdbool.h>

enum { CONJUGATE_TRANS = 113 }; /* of real numbers, the transpose */

static clinear_operand floats(cl_mem buffer, uint64_t offset, uint64_t stride, bool transposed)
{
    return (clinear_operand){
        .buffer = buffer,
        .offset = cln_mul(offset, sizeof(float)),
        .row_stride = cln_mul(stride, sizeof(float)),
        .flags = transposed ? CLINEAR_TRANSPOSED : 0,
    };
}

/* Whether op(A), read row by row, runs across what is stored. */
static clinear_status is_crosswise(clinear_layout layout, clinear_transpose transpose,
                                   bool *crosswise, clinear_error *error)
{
    if (layout != CLINEAR_ROW_MAJOR && layout != CLINEAR_COLUMN_MAJOR)
        return CLN_INVALID(error, "layout %d is neither row-major nor column-major", (int)layout);
    if (transpose < CLINEAR_NO_TRANS || (int)transpose > CONJUGATE_TRANS)
        return CLN_INVALID(error, "transpose %d is neither CLINEAR_NO_TRANS nor CLINEAR_TRANS",
                           (int)transpose);
    *crosswise = (layout == CLINEAR_COLUMN_MAJOR) != (transpose != CLINEAR_NO_TRANS);
    return CLINEAR_OK;
}

clinear_status clinear_matvec(clinear_context *context, clinear_type type, uint64_t n, uint64_t k,
                              cl_mem w, uint64_t w_offset, cl_mem x, uint64_t x_offset, cl_mem y,
                              uint64_t y_offset, cl_command_queue queue, cl_event *event,
                              clinear_error *error)
{
    const clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = 1,
        .n = n,
        .k = k,
        .x = floats(x, x_offset, 0, false),
        .w = {.buffer = w, .offset = w_offset, .type = type},
        .y = floats(y, y_offset, 0, false),
    };
    return cln_run_once(context, &desc, queue, event, error);
}

clinear_status clinear_sgemv(clinear_context *context, clinear_layout layout,
                             clinear_transpose a_transpose, uint64_t m, uint64_t n, float alpha,
                             cl_mem a, uint64_t a_offset, uint64_t a_ld, cl_mem x,
                             uint64_t x_offset, uint64_t x_inc, float beta, cl_mem y,
                             uint64_t y_offset, uint64_t y_inc, cl_command_queue queue,
                             cl_event *event, clinear_error *error)
{
    bool a_crosswise;
    CLN_TRY(is_crosswise(layout, a_transpose, &a_crosswise, error));
    if (x_inc == 0 || y_inc == 0)
        return CLN_INVALID(error, "%s is 0", x_inc ? "y_inc" : "x_inc");
    const clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = 1,
        .n = a_transpose != CLINEAR_NO_TRANS ? n : m,
        .k = a_transpose != CLINEAR_NO_TRANS ? m : n,
        .x = floats(x, x_offset, x_inc, true),
        .w = floats(a, a_offset, a_ld, a_crosswise),
        .y = floats(y, y_offset, y_inc, true),
        .alpha = &alpha,
        .beta = beta,
    };
    return cln_run_once(context, &desc, queue, event, error);
}

clinear_status clinear_sgemm(clinear_context *context, clinear_layout layout,
                             clinear_transpose a_transpose, clinear_transpose b_transpose,
                             uint64_t m, uint64_t n, uint64_t k, float alpha, cl_mem a,
                             uint64_t a_offset, uint64_t a_ld, cl_mem b, uint64_t b_offset,
                             uint64_t b_ld, float beta, cl_mem c, uint64_t c_offset, uint64_t c_ld,
                             cl_command_queue queue, cl_event *event, clinear_error *error)
{
    enum { THIN = 64 };
    bool a_crosswise, b_crosswise;
    CLN_TRY(is_crosswise(layout, a_transpose, &a_crosswise, error));
    CLN_TRY(is_crosswise(layout, b_transpose, &b_crosswise, error));
    clinear_operand left = floats(a, a_offset, a_ld, a_crosswise),
                    right = floats(b, b_offset, b_ld, !b_crosswise);

    /* C^T = op(B)^T op(A)^T is the same work. Kernels want a thin side as m, and else to store
     * rows. */
    bool column_major = layout == CLINEAR_COLUMN_MAJOR;
    bool swap = cln_min(m, n) <= THIN ? n < m : column_major;
    const clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = swap ? n : m,
        .n = swap ? m : n,
        .k = k,
        .x = swap ? right : left,
        .w = swap ? left : right,
        .y = floats(c, c_offset, c_ld, swap != column_major),
        .alpha = &alpha,
        .beta = beta,
    };
    return cln_run_once(context, &desc, queue, event, error);
}

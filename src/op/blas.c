/* Level 2: each call is a plan, run once. */
#include "base/error.h"
#include "base/sizes.h"
#include "op/plan.h"

#include <inttypes.h>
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

/* Plans check these too, but speak of row strides in bytes. A stride serves only between lines. */
static clinear_status check_reach(const char *name, uint64_t stride, uint64_t lines,
                                  clinear_error *error)
{
    if (lines > 1 && stride > INT64_MAX)
        return CLN_INVALID(error, "%s is %" PRId64 ", and negative increments are not taken", name,
                           (int64_t)stride);
    if (lines > 1 && stride > UINT32_MAX / sizeof(float))
        return CLN_UNSUPPORTED(error, "%s is %" PRIu64 ", and must be under 2^30", name, stride);
    return CLINEAR_OK;
}

static clinear_status check_increment(const char *name, uint64_t increment, uint64_t count,
                                      clinear_error *error)
{
    if (increment == 0)
        return CLN_INVALID(error, "%s is 0", name);
    return check_reach(name, increment, count, error);
}

/* The matrix is `rows` by `columns` as it is used. A leading dimension of 0 means packed. */
static clinear_status check_leading(const char *name, uint64_t leading, bool crosswise,
                                    uint64_t rows, uint64_t columns, clinear_error *error)
{
    uint64_t lines = crosswise ? columns : rows, length = crosswise ? rows : columns;
    if (lines > 1 && leading != 0 && leading < length)
        return CLN_INVALID(error, "%s is %" PRIu64 ", but must be at least %" PRIu64, name, leading,
                           length);
    return check_reach(name, leading, lines, error);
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
    return cln_run_once(context, &desc, CLN_USUAL_NAMES, queue, event, error);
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
    uint64_t outputs = a_transpose != CLINEAR_NO_TRANS ? n : m,
             terms = a_transpose != CLINEAR_NO_TRANS ? m : n;
    CLN_TRY(check_increment("x_inc", x_inc, terms, error));
    CLN_TRY(check_increment("y_inc", y_inc, outputs, error));
    CLN_TRY(check_leading("a_ld", a_ld, a_crosswise, outputs, terms, error));
    const clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = 1,
        .n = terms ? outputs : 0, /* as in BLAS, an empty A leaves y alone */
        .k = terms,
        .x = floats(x, x_offset, x_inc, true),
        .w = floats(a, a_offset, a_ld, a_crosswise),
        .y = floats(y, y_offset, y_inc, true),
        .alpha = &alpha,
        .beta = beta,
    };
    return cln_run_once(context, &desc, (cln_names){"x", "a", "y"}, queue, event, error);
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
    bool column_major = layout == CLINEAR_COLUMN_MAJOR;
    CLN_TRY(check_leading("a_ld", a_ld, a_crosswise, m, k, error));
    CLN_TRY(check_leading("b_ld", b_ld, b_crosswise, k, n, error));
    CLN_TRY(check_leading("c_ld", c_ld, column_major, m, n, error));
    clinear_operand left = floats(a, a_offset, a_ld, a_crosswise),
                    right = floats(b, b_offset, b_ld, !b_crosswise);

    /* C^T = op(B)^T op(A)^T is the same work. Kernels want a thin side as m, and else to store
     * rows. */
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
    return cln_run_once(context, &desc, (cln_names){swap ? "b" : "a", swap ? "a" : "b", "c"}, queue,
                        event, error);
}

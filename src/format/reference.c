/* Decoding and the exact product on the CPU. configure turns contraction off for the whole build.
 */
#include "base/error.h"
#include "base/mapped.h"
#include "base/sizes.h"
#include "format/format.h"

#include <float.h>
#include <stdlib.h>

static void decode_row(const cln_format *format, const uint8_t *blocks, uint64_t count,
                       float *values)
{
    for (uint64_t i = 0; i < count; i += format->info.block_values) {
        format->twin(blocks, values + i);
        blocks += format->info.block_bytes;
    }
}

/* An x87 unit rounds only what it stores. */
#if FLT_EVAL_METHOD == 0
typedef float rounded;
#else
typedef volatile float rounded;
#endif

static float dot_in_order(const float *w, const float *x, uint64_t k)
{
    rounded sum = 0;
    for (uint64_t i = 0; i < k; i++) {
        rounded product = w[i] * x[i];
        sum = sum + product;
    }
    return sum;
}

static bool floats_fit(uint64_t rows, uint64_t columns)
{
    return cln_mul(rows, columns) < SIZE_MAX / sizeof(float);
}

clinear_status clinear_decode(clinear_type type, const void *blocks, uint64_t count, float *values,
                              clinear_error *error)
{
    const cln_format *format;
    uint64_t bytes;
    CLN_TRY(cln_format_get(type, &format, error));
    CLN_TRY(cln_row_bytes(format, count, &bytes, error));
    if (!floats_fit(1, count))
        return CLN_INVALID(error, "the number of values overflows the address space");
    if (count && (!blocks || !values))
        return CLN_INVALID(error, "%s is NULL", blocks ? "values" : "blocks");
    decode_row(format, blocks, count, values);
    return cln_check_mapped((uintptr_t)blocks, error);
}

clinear_status clinear_reference(clinear_type type, const void *w, uint64_t n, uint64_t k,
                                 const float *x, uint64_t m, float *y, clinear_error *error)
{
    const cln_format *format;
    uint64_t row_bytes;
    CLN_TRY(cln_format_get(type, &format, error));
    CLN_TRY(cln_row_bytes(format, k, &row_bytes, error));
    if (!floats_fit(n, k) || !floats_fit(m, k) || !floats_fit(m, n))
        return CLN_INVALID(error, "the shape overflows the address space");
    if (m == 0 || n == 0)
        return CLINEAR_OK;
    if (!y || (k && (!w || !x)))
        return CLN_INVALID(error, "%s is NULL", !y ? "y" : !w ? "w" : "x");

    float *row = calloc(cln_size(k + 1), sizeof *row);
    if (!row)
        return CLN_NO_MEMORY(error);
    for (uint64_t j = 0; j < n; j++) {
        if (k)
            decode_row(format, (const uint8_t *)w + j * row_bytes, k, row);
        for (uint64_t i = 0; i < m; i++)
            y[i * n + j] = k ? dot_in_order(row, x + i * k, k) : 0;
    }
    free(row);
    return cln_check_mapped((uintptr_t)w, error);
}

/* How a kernel reads an x that lies in memory as it is. */

typedef global const uchar *XRow;

INLINE XRow x_row(const Product *p, uint i)
{
    i = min(i, p->m - 1);
    if (PICKS_ROWS && p->m)
        i = min(picked_rows(p, i).x, p->launch->x_rows.count - 1);
    return p->x + (size_t)i * (X_TRANSPOSED ? X_BYTES : p->launch->x.row_stride);
}

INLINE XRow x_advance(const Product *p, XRow row, uint count)
{
    return row + (size_t)count * (X_TRANSPOSED ? p->launch->x.column_stride : X_BYTES);
}

INLINE float x_value(const Product *p, XRow row, uint l)
{
    return settled(load_value(x_advance(p, row, l), X_TYPE));
}

/* Four values `stride` bytes apart, with zeros from `length` on. */
INLINE float4 gather_quad(global const uchar *line, uint first, uint length, uint stride)
{
#define VALUE(i)                                                                                   \
    first + i < length ? settled(load_value(line + (size_t)(first + i) * stride, X_TYPE)) : 0.0f
    return (float4)(LIST_4(VALUE));
}

INLINE float4 load_quad(global const uchar *line, uint first)
{
    if (X_TYPE != CLN_F32)
        return gather_quad(line + (size_t)first * X_BYTES, 0, 4, X_BYTES);
    global const float *at = (global const float *)line + first;
    float4 quad = X_ALIGNED ? *(global const float4 *)at : vload4(0, at);
    return (float4)(settled(quad.x), settled(quad.y), settled(quad.z), settled(quad.w));
}

INLINE float4 load_padded_quad(global const uchar *line, uint first, uint length)
{
    return first + 4 <= length ? load_quad(line, first) : gather_quad(line, first, length, X_BYTES);
}

/* Four values of a row of x. Unless the caller knows that they are `whole`, zeros from k on. */
INLINE float4 x_quad(const Product *p, XRow row, uint first, bool whole)
{
    if (X_TRANSPOSED)
        return gather_quad(row, first, whole ? UINT_MAX : p->k, p->launch->x.column_stride);
    return whole ? load_quad(row, first) : load_padded_quad(row, first, p->k);
}

/* Four values of column l of a transposed x; likewise with zeros outside the matrix. */
INLINE float4 x_column_quad(const Product *p, uint l, uint first, bool whole)
{
    global const uchar *column = p->x + (size_t)l * p->launch->x.column_stride;
    if (whole)
        return load_quad(column, first);
    return load_padded_quad(column, first, l < p->k ? p->m : 0);
}

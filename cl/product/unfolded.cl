/* The same as matrix.cl, for an x that is an image. It is unfolded as it is read, which makes a
 * convolution a product. Neighbouring rows are neighbouring pixels, so it counts as transposed. */

typedef uint2 XRow; /* its index, and its first column */

INLINE XRow x_row(const Product *p, uint i)
{
    return (uint2)(i, 0);
}

INLINE XRow x_advance(const Product *p, XRow row, uint count)
{
    return row + (uint2)(0, count);
}

/* Zero outside the matrix. */
INLINE float unfolded_value(const Product *p, uint i, uint l)
{
    const cln_window *window = &p->launch->window;
    return pixel_at(p->x, window, corner_of(window, p->launch->first_row + i) + tap_of(window, l),
                    X_TYPE, (i < p->m) & (l < p->k));
}

INLINE float x_value(const Product *p, XRow row, uint l)
{
    return unfolded_value(p, row.x, row.y + l);
}

INLINE float4 x_quad(const Product *p, XRow row, uint first, bool whole)
{
#define ALONG_ROW(i) x_value(p, row, first + i)
    return (float4)(LIST_4(ALONG_ROW));
}

INLINE float4 x_column_quad(const Product *p, uint l, uint first, bool whole)
{
#define ALONG_COLUMN(i) unfolded_value(p, first + i, l)
    return (float4)(LIST_4(ALONG_COLUMN));
}

/* The operands of one product: where they lie, and how a kernel reads w. */

#if F64_SUMS
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Sum;
#else
typedef float Sum;
#endif

/* A work-group is a box of LANES lanes, and computes one tile of y. */
#define TILE_M (M_LANES * M_EACH)
#define TILE_N (N_LANES * N_EACH)

/* With a gate, the second half of a tile's sums are the gate's. */
#define MATRICES (GATED ? 2 : 1)
#define TILE_COLUMNS (TILE_N / MATRICES)

/* An address in a buffer of weights, for a strategy whose Rows are in local memory. */
typedef struct {
    global const uint *words;
    size_t at; /* bytes further on */
} Unstaged;

typedef struct {
    const cln_launch *launch;
    uint m, n, k;
#if STAGED
    Unstaged unstaged, unstaged_gate;
    global const uint *ragged;
    uint ragged_copy;
#else
    Row w, gate;
#endif
    Book book;
    Scratch scratch;
    global const uint *rows;
    global const uchar *x, *vector; /* the weights of a norm, or the addend of a summed batch */
    /* These three are whole buffers, which take no registers. */
    global const uchar *bias, *residual;
    global uchar *y;
#if LAYERS > 1
    local float *outputs; /* this layer's */
#endif
    uint expert;
    uint tile_row, tile_column; /* where this work-group's tile of y begins */
    uint own_column;            /* the columns before this are another group's to store */
} Product;

INLINE uint item_in_batch(void)
{
    return LAYERS > 1 ? get_local_id(1) : CONTROLLED ? get_group_id(2) : 0;
}

INLINE size_t start_of(cln_view view, uint item)
{
    return widen(view.offset) + item * widen(view.batch_stride);
}

#define X_BYTES (X_TYPE == CLN_F32 ? 4 : 2)

/* ---- Weights --------------------------------------------------------------------------------- */

#if !STAGED

/* A tile may hang over the edge of y. Its spare lanes redo the last row, and store nothing. */
INLINE Row row_from(const Product *p, Row first, uint j)
{
    size_t row = W_STRIDE ? j : min(j, p->n - 1);
    if (W_TRANSPOSED)
        return move_row(first, row * BLOCK_BYTES, BLOCK_BYTES);
    return move_row(first, row * (W_STRIDE ? W_STRIDE : p->launch->w.row_stride), W_ALIGN);
}

INLINE Row w_row(const Product *p, uint j)
{
    return row_from(p, p->w, j);
}

/* The same row from `count` weights further on, which are whole blocks and whole slices. */
INLINE Row w_advance(const Product *p, Row row, uint count)
{
    if (W_TRANSPOSED)
        return move_row(row, (size_t)count * p->launch->w.column_stride, W_ALIGN);
    return move_row(row, count / BLOCK_VALUES * BLOCK_BYTES, QUANTIZED ? BLOCK_ALIGN : 4);
}

/* A slice of a row of w. Unless the caller knows that it is `whole`, it has zeros from k on. */
INLINE Fetched w_slice(const Product *p, Row row, uint first, bool whole)
{
#if W_TRANSPOSED
    return gather_slice(row, first, whole ? UINT_MAX : p->k, p->launch->w.column_stride);
#else
    return whole ? fetch_slice(row, first) : fetch_padded_slice(row, first, p->k);
#endif
}

#if !QUANTIZED
INLINE float w_value(const Product *p, Row row, uint l)
{
    uint stride = W_TRANSPOSED ? p->launch->w.column_stride : BLOCK_BYTES;
    return settled(float_at(decode((Words)gather_weight(row, l, p->k, stride), 0), 0));
}
#endif

/* A slice of column l of a transposed w; likewise with zeros outside the matrix. */
INLINE Fetched w_column_slice(const Product *p, uint l, uint first, bool whole)
{
    Row column = w_advance(p, p->w, l);
    return whole ? fetch_slice(column, first)
                 : fetch_padded_slice(column, first, l < p->k ? p->n : 0);
}

#endif

/* ---- Activations ----------------------------------------------------------------------------- */

/* The rows of x and y that are picked for row i, counted from the launch's first. */
INLINE uint2 picked_rows(const Product *p, uint i)
{
    return vload2(i, p->rows) - (uint2)(p->launch->x_rows.first, p->launch->y_rows.first);
}

INLINE bool has_norm(const Product *p)
{
    return NORMED && (!MAY_LACK_NORM || p->launch->flags & CLN_HAS_VECTOR);
}

/* A NORMED x is multiplied by the norm's weights as it is read. Meanwhile the lanes add up its
 * squares, which scale the finished sums. */
INLINE float4 norm_quad(const Product *p, uint first)
{
    if (!has_norm(p))
        return 1.0f;
    return *(global const float4 *)((global const float *)p->vector + first);
}

INLINE float4 weigh_quad(float4 x, float4 weights, float *squares)
{
    UNROLLED (uint i = 0; i < 4; i++)
        *squares += PICK_4(x, i) * PICK_4(x, i);
    return x * weights;
}

INLINE float norm_factor_for(const Product *p, float squares)
{
    return has_norm(p) ? rsqrt(squares / p->k + p->launch->epsilon) : 1.0f;
}

INLINE void spread(float4 quad, float *values)
{
    values[0] = quad.x, values[1] = quad.y, values[2] = quad.z, values[3] = quad.w;
}

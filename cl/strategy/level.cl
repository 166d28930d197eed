/* The launch before `patch` and `quilt`. A work-group rounds one row of x, a slice to a lane. */

#if NORMED
typedef struct {
    float squares[LANES];
} Shared;
#else
typedef uchar Shared;
#endif

INLINE float add_sixteen(float16 x)
{
    float4 four = (x.lo.lo + x.lo.hi) + (x.hi.lo + x.hi.hi);
    return (four.x + four.y) + (four.z + four.w);
}

#if BYTES == 1

/* Returns the sum of the rounded values. */
INLINE float round_sixteen(float16 x, Scaling scaling, uint4 *cells)
{
    float16 shifted = x * scaling.up + ROUNDER;
    cells[0] = bytes_from(as_uint16(shifted));
    return add_sixteen(convert_float16(as_int16(shifted) - as_int(ROUNDER))) * scaling.down;
}

#else

/* The halves of a word are two places apart, as they come out of a word of quants. */
INLINE float round_sixteen(float16 x, Scaling scaling, uint4 *cells)
{
    float16 low = x * scaling.up, high = low.s23016745ab89efcd;
#define BOTH(l) (float_to_half(PICK_16(low, l)) | (float_to_half(PICK_16(high, l)) << 16))
    cells[0] = (uint4)(BOTH(0), BOTH(4), BOTH(8), BOTH(12));
    cells[1] = (uint4)(BOTH(1), BOTH(5), BOTH(9), BOTH(13));
    return add_sixteen(x);
}

#endif

INLINE void compute(const Product *p, local Shared *shared)
{
    XRow row = x_row(p, p->tile_row);
    float squares = 0.0f, factor = 1.0f;
#if NORMED
    UNROLL_BY(2)
    for (uint first = get_local_id(0) * RUN; first < p->k && has_norm(p); first += LANES * RUN)
        weighed_run(p, row, first, &squares);
    factor = norm_factor_for(p, group_sum(shared->squares, squares));
#endif
    UNROLL_BY(1)
    for (uint slice = get_local_id(0); slice < p->k / LEVELS; slice += LANES) {
        float16 first = weighed_run(p, row, slice * LEVELS, &squares) * factor,
                second = weighed_run(p, row, slice * LEVELS + RUN, &squares) * factor;
        uint largest = max(largest_bits(first), largest_bits(second));
        Scaling scaling = BYTES == 1 ? byte_scaling_for(largest) : scaling_for(largest, 3);
        Levels x;
        float2 sums = (float2)(round_sixteen(first, scaling, x.cells),
                               round_sixteen(second, scaling, x.cells + BYTES));
        x.factors = (float4)(scaling.down, sums.x + sums.y, sums);
        UNROLLED (uint i = 0; i < SLICE_CELLS; i++)
            levels_at(p, slice, p->tile_row)[i] = cell_in(&x, i);
    }
}

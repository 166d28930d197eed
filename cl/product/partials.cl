/* Adds up the parts of a tile's outputs that K_LANES lanes hold, in a fixed order, and stores them.
 */

#define OUTPUTS (TILE_M * TILE_N)

/* Where lanes outnumber outputs, several helpers shorten each output's chain of additions. */
#define HELPERS GREATER(1, LESSER(LESSER(K_LANES / 2, 16), LANES / OUTPUTS))

typedef struct {
    Sum parts[K_LANES][OUTPUTS + 1]; /* the odd pitch spreads k lanes over the memory banks */
#if NORMED
    float squares[TILE_M][LANES];
#endif
} Partials;

/* Likewise for the squares of a row of x, of which every lane has some. */
#define SQUARE_HELPERS LESSER(16, LANES / TILE_M)

INLINE void hand_in_squares(local Partials *partials, uint i, float squares)
{
#if NORMED
    partials->squares[i][get_local_id(0)] = squares;
#endif
}

INLINE void help_with_squares(local Partials *partials)
{
#if NORMED
    uint helper = get_local_id(0) % SQUARE_HELPERS, i = get_local_id(0) / SQUARE_HELPERS;
    if (i < TILE_M) {
        float sum = 0.0f;
        UNROLLED (uint first = 0; first < LANES; first += SQUARE_HELPERS)
            if (LANES % SQUARE_HELPERS == 0 || first + helper < LANES)
                sum += partials->squares[i][first + helper];
        partials->squares[i][helper] = sum;
    }
#endif
}

INLINE float norm_factor(const Product *p, local const Partials *partials, uint i)
{
#if NORMED
    float sum = 0.0f;
    UNROLLED (uint helper = 0; helper < SQUARE_HELPERS; helper++)
        sum += partials->squares[i][helper];
    return norm_factor_for(p, sum);
#else
    return 1.0f;
#endif
}

INLINE void hand_in(const Product *p, local Partials *partials, uint k_lane, uint i, uint j,
                    Sum sum)
{
    if (K_LANES == 1)
        store_output(p, i, j, sum);
    else
        partials->parts[k_lane][i * TILE_N + j] = sum;
}

INLINE Sum add_parts(local Partials *partials, uint output, uint first, uint apart, uint end)
{
    Sum sum = partials->parts[first][output];
    UNROLLED (uint i = apart; i < end; i += apart)
        if (end % apart == 0 || first + i < end)
            sum += partials->parts[first + i][output];
    return sum;
}

INLINE bool is_stored(uint output)
{
    return output < OUTPUTS && output % TILE_N < TILE_COLUMNS;
}

/* Where a lane has one output, its addends arrive while the parts are added up. */
INLINE void reduce_and_store(const Product *p, local Partials *partials)
{
    if (K_LANES == 1)
        return;
    uint lane = get_local_id(0);
    const bool early = EPILOGUE && OUTPUTS <= LANES;
    Output own = find_output(p, lane / TILE_N, lane % TILE_N, early && is_stored(lane));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (HELPERS > 1 || NORMED) {
        uint output = lane % OUTPUTS, helper = lane / OUTPUTS;
        help_with_squares(partials);
        if (HELPERS > 1 && helper < HELPERS)
            partials->parts[helper][output] = add_parts(partials, output, helper, HELPERS, K_LANES);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const uint parts = HELPERS > 1 ? HELPERS : K_LANES;
    UNROLL_BY(1)
    for (uint first = 0; first < OUTPUTS; first += LANES) {
        uint output = first + lane;
        if (early ? own.exists : is_stored(output)) {
            float factor = norm_factor(p, partials, output / TILE_N);
            Sum sum = add_parts(partials, output, 0, 1, parts) * factor;
            Sum gate_sum =
                GATED ? add_parts(partials, output + TILE_COLUMNS, 0, 1, parts) * factor : 0;
            if (early)
                finish_output(p, own, sum, gate_sum);
            else
                store_gated(p, output / TILE_N, output % TILE_N, sum, gate_sum);
        }
    }
}

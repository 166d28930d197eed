/* x in the scratch, as pairs for the tile primitive: `pack` or `gather` writes it, and `crew` reads
 * it.
 *
 * Eight rows make a strip. Each step along k has all the strips. A strip's step has two halves, and
 * a half has four pairs for each lane of a crew. After the steps come the rows' factors, which turn
 * sums back to scale. A factor of NaN says that pairs cannot hold the row. */

INLINE uint step_count(const Product *p)
{
    return DIV_UP(p->k, CLN_STRIP_STEP);
}

/* The second half is CREW further on, and the next strip twice that. */
INLINE global uint4 *pairs_at(const Product *p, uint step, uint strip, uint lane)
{
    uint strips = DIV_UP(p->m, CLN_STRIP_ROWS);
    uint product = get_group_id(2) * strips * (CLN_STRIP_BYTES(p->k) / 16);
    return p->scratch + (product + (step * strips + strip) * 2 * CREW + lane);
}

INLINE global float *factor_of(const Product *p, uint row)
{
    return (global float *)pairs_at(p, step_count(p), 0, 0) + row;
}

INLINE void put_run(const Product *p, uint row, uint run, float16 x)
{
    global uint4 *pairs =
        pairs_at(p, run / 4, row / CLN_STRIP_ROWS, row % CLN_STRIP_ROWS * 4 + run % 4);
    pairs[0] = pack_eight(x.lo);
    pairs[CREW] = pack_eight(x.hi);
}

/* x in the scratch, as pairs for the tile primitive: `pack` writes it, and `crew` reads it.
 *
 * Eight rows make a strip. For each step along k, a strip has two halves, and a half has four pairs
 * for each lane of a crew. After its steps come the rows' factors, which turn sums back to scale.
 * A factor of NaN says that pairs cannot hold the row. */

INLINE uint step_count(const Product *p)
{
    return DIV_UP(p->k, CLN_STRIP_STEP);
}

INLINE global uint4 *strip_of(const Product *p, uint row)
{
    uint strip = get_group_id(2) * DIV_UP(p->m, CLN_STRIP_ROWS) + row / CLN_STRIP_ROWS;
    return p->scratch + (size_t)strip * (CLN_STRIP_BYTES(p->k) / sizeof(uint4));
}

/* The second half is CREW further on. */
INLINE global uint4 *pairs_at(global uint4 *strip, uint step, uint lane)
{
    return strip + (step * 2 * CREW + lane);
}

INLINE global float *factor_of(const Product *p, uint row)
{
    return (global float *)pairs_at(strip_of(p, row), step_count(p), 0) + row % CLN_STRIP_ROWS;
}

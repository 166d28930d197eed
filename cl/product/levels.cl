/* Slices of 32 as levels: small numbers that share their scales, and that a device multiplies
 * several at a time. They are signed bytes, or with two BYTES they are f16.
 *
 * `level` writes those of x into the scratch. Each slice along k has all the rows. */

#define LEVELS 32
#define LEVEL_CELLS (2 * BYTES)
#define SLICE_CELLS CLN_LEVEL_CELLS(BYTES)

typedef struct {
    uint4 cells[LEVEL_CELLS];
    /* Of w: the scales of the two sixteens, and their minimums. Of x: the scale, the sum, and the
     * sums of the two sixteens. */
    float4 factors;
} Levels;

/* Past the last row, a tile reads whatever follows. */
INLINE Scratch levels_at(const Product *p, uint slice, uint row)
{
    uint slices = (uint)get_group_id(2) * (p->k / LEVELS) + slice;
    return p->scratch + (slices * p->m + row) * SLICE_CELLS;
}

#define STAGED_CELL(place, i) (place)[i]
#define READ_LEVELS(cell, at, levels)                                                              \
    ((levels)->cells[0] = cell(at, 0), (levels)->cells[1] = cell(at, 1),                           \
     (levels)->cells[LEVEL_CELLS - 2] = cell(at, LEVEL_CELLS - 2),                                 \
     (levels)->cells[LEVEL_CELLS - 1] = cell(at, LEVEL_CELLS - 1),                                 \
     (levels)->factors = as_float4(cell(at, LEVEL_CELLS)))

INLINE uint4 cell_in(const Levels *levels, uint i)
{
    return i < LEVEL_CELLS ? levels->cells[i % LEVEL_CELLS] : as_uint4(levels->factors);
}

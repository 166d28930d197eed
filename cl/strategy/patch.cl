/* Rounded matmul in registers alone, for a GPU whose local memory is only its cache. A lane decodes
 * a slice of each of its rows of w, and multiplies it by the levels of each of its rows of x. Lanes
 * never meet, and share what they read through the cache. */

typedef uchar Shared;

INLINE void compute(const Product *p, local Shared *shared AND_IMAGE_PARAMETER)
{
    Patch patch;
    Rows rows;
    begin_patch(&patch);
    find_rows(p, patch.n_lane, &rows);
    Scratch x_slices = levels_at(p, 0, p->tile_row + patch.m_lane);
    UNROLL_BY(1)
    for (uint first = 0; first < p->k; first += LEVELS, x_slices += p->m * SLICE_CELLS) {
        Levels w[N_EACH], x;
        UNROLLED (uint j = 0; j < N_EACH; j++)
            level_slice(unpack(fetch_slice(row_of(&rows, j), first), p->book), &w[j]);
        UNROLLED (uint i = 0; i < M_EACH; i++) {
            READ_LEVELS(CELL_OF, x_slices + i * M_LANES * SLICE_CELLS, &x);
            UNROLLED (uint j = 0; j < N_EACH; j++)
                patch.sums[i][j] = add_levels(patch.sums[i][j], &w[j], &x);
        }
    }
    store_patch(p, &patch);
}

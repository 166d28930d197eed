/* A lane's patch of M_EACH x N_EACH outputs, which it adds up in f32 from products of levels. Its
 * rows are every M_LANES-th of the tile, and its columns every N_LANES-th. */

#ifndef SCALES_SIXTEENS
#define SCALES_SIXTEENS 0
#endif

#if BYTES == 1

INLINE void level_slice(Slice slice, Levels *w)
{
    uint8 bytes = (slice.bits + EACH_BYTE(128u - QUANT_ZERO)) ^ EACH_BYTE(128u);
    w->cells[0] = bytes.lo, w->cells[1] = bytes.hi;
    w->factors = (float4)(slice.scale, HAS_MINIMUM ? slice.minimum : 0.0f);
}

/* Of so many sixteens, from the first on. */
INLINE float dot_levels(const Levels *w, const Levels *x, uint first, uint count)
{
    int sum = 0;
    UNROLLED (uint i = 0; i < 8; i++)
        if (i / 4 < count)
            sum = dot_word(PICK_4(w->cells[(first + i / 4) % 2], i),
                           PICK_4(x->cells[(first + i / 4) % 2], i), sum);
    return sum;
}

#else

/* A byte set into the mantissa of 1024 counts up from it in ones. */
INLINE uint4 halves_from(uint4 bytes, uint zero)
{
    uint4 raised = (bytes & 0x00ff00ffu) | 0x64006400u;
#define LOWERED(i) fma_halves(PICK_4(raised, i), BOTH_ONES, 0xe400e400u + zero * 0x10001u)
    return (uint4)(LIST_4(LOWERED));
}

/* Sums of f16 err by the size of their terms, so the levels take in what they can of a minimum. */
INLINE void level_slice(Slice slice, Levels *w)
{
    float2 zeros = HAS_MINIMUM ? fmin(fmax(rint(slice.minimum / slice.scale), 0.0f), 31.0f)
                               : (float2)QUANT_ZERO;
    UNROLLED (uint i = 0; i < LEVEL_CELLS; i++)
        w->cells[i] = halves_from((i / 2 ? slice.bits.hi : slice.bits.lo) >> (i % 2 * 8),
                                  (uint)PICK_2(zeros, i / 2));
    w->factors = (float4)(slice.scale, HAS_MINIMUM ? slice.minimum - zeros * slice.scale : 0.0f);
}

/* No chain of f16 is longer than eight, which keeps the errors within those of bytes. Levels of x
 * are under 8 and those of w at most 128, so no sum overflows. */
INLINE float dot_levels(const Levels *w, const Levels *x, uint first, uint count)
{
    uint sums[2];
    sums[0] = sums[1] = 0;
    UNROLLED (uint i = 0; i < 16; i++)
        if (i / 8 < count)
            sums[i / 8] = fma_halves(PICK_4(w->cells[(2 * first + i / 4) % 4], i),
                                     PICK_4(x->cells[(2 * first + i / 4) % 4], i), sums[i / 8]);
    return sum_of_halves(count == 1 ? sums[0] : fma_halves(sums[0], BOTH_ONES, sums[1]));
}

#endif

INLINE float add_levels(float sum, const Levels *w, const Levels *x)
{
    float4 of_w = w->factors, of_x = x->factors;
    if (!SCALES_SIXTEENS) {
        sum += dot_levels(w, x, 0, 2) * of_w.x * of_x.x;
        return HAS_MINIMUM ? sum - of_w.z * of_x.y : sum;
    }
    sum += (dot_levels(w, x, 0, 1) * of_w.x + dot_levels(w, x, 1, 1) * of_w.y) * of_x.x;
    return HAS_MINIMUM ? sum - of_w.z * of_x.z - of_w.w * of_x.w : sum;
}

typedef struct {
    uint m_lane, n_lane;
    float sums[M_EACH][N_EACH];
} Patch;

/* Squads of ADJACENT lanes lie side by side, so that lanes which run together cover a squarish part
 * of the tile, and so read little. */
INLINE void begin_patch(Patch *patch)
{
    uint id = get_local_id(0), squad = id / ADJACENT;
    patch->m_lane = squad % M_LANES;
    patch->n_lane = squad / M_LANES * ADJACENT + id % ADJACENT;
    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            patch->sums[i][j] = 0.0f;
}

/* The rows move up as they are stored, since registers cannot be indexed. */
INLINE void store_patch(const Product *p, Patch *patch)
{
    UNROLL_BY(1)
    for (uint row = patch->m_lane; row < TILE_M && p->tile_row + row < p->m; row += M_LANES) {
        UNROLLED (uint j = 0; j < N_EACH / MATRICES; j++)
            store_gated(p, row, j * N_LANES + patch->n_lane, patch->sums[0][j],
                        patch->sums[0][N_EACH - N_EACH / MATRICES + j]);
        UNROLLED (uint i = 1; i < M_EACH; i++)
            UNROLLED (uint j = 0; j < N_EACH; j++)
                patch->sums[i - 1][j] = patch->sums[i][j];
    }
}

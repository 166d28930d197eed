/* Matvec and small batches on a GPU. A team of K_LANES lanes walks along N_EACH rows of w, each
 * lane taking every K_LANES-th slice straight from memory into registers. One load of x serves all
 * the rows, and one decoded weight serves M_EACH rows of x. Lanes meet only once, to add up.
 *
 * A work-group holds N_LANES x M_LANES teams, dealt out ADJACENT lanes at a time: within a run,
 * lanes read neighbouring weights, and from run to run they read the same x. */

typedef Partials Shared;

typedef struct {
    Row w[N_EACH];
    global const uchar *x[M_EACH];
    Sum sums[M_EACH][N_EACH];
} Lane;

INLINE void add_slices(const Product *p, Lane *lane, uint first, bool whole)
{
    Slice slices[N_EACH];
    UNROLLED (uint j = 0; j < N_EACH; j++)
        slices[j] = w_slice(p, lane->w[j], first, whole);

#if M_EACH <= 2 && !F64_SUMS
    /* With so few rows of x, scaling each dot product is cheaper than scaling each weight. */
    UNROLLED (uint i = 0; i < M_EACH; i++) {
        float x[SLICE];
        UNROLLED (uint l = 0; l < SLICE; l += 4)
            spread(x_quad(p, lane->x[i], first + l, whole), x + l);
        UNROLLED (uint j = 0; j < N_EACH; j++)
            lane->sums[i][j] = add_dot(lane->sums[i][j], slices[j], x);
    }
#else
    UNROLLED (uint l = 0; l < SLICE; l += 4) {
        float w[N_EACH][4];
        UNROLLED (uint j = 0; j < N_EACH; j++)
            UNROLLED (uint c = 0; c < 4; c++)
                w[j][c] = weight(slices[j], l + c);
        UNROLLED (uint i = 0; i < M_EACH; i++) {
            float x[4];
            spread(x_quad(p, lane->x[i], first + l, whole), x);
            UNROLLED (uint c = 0; c < 4; c++)
                UNROLLED (uint j = 0; j < N_EACH; j++)
                    lane->sums[i][j] += (Sum)w[j][c] * x[c];
        }
    }
#endif
}

INLINE void compute(const Product *p, local Shared *shared)
{
    uint id = get_local_id(0), run = id / ADJACENT;
    uint n_lane = run % N_LANES;
    uint m_lane = run / N_LANES % M_LANES;
    uint k_lane = run / (N_LANES * M_LANES) * ADJACENT + id % ADJACENT;

    Lane lane;
    UNROLLED (uint j = 0; j < N_EACH; j++)
        lane.w[j] = w_row(p, p->tile_column + j * N_LANES + n_lane);
    UNROLLED (uint i = 0; i < M_EACH; i++) {
        lane.x[i] = x_row(p, p->tile_row + i * M_LANES + m_lane);
        UNROLLED (uint j = 0; j < N_EACH; j++)
            lane.sums[i][j] = 0;
    }

    const uint stride = K_LANES * SLICE, k = p->launch.k;
    uint first = k_lane * SLICE;
    if (UNROLL > 1)
        for (; first + (UNROLL - 1) * stride + SLICE <= k; first += UNROLL * stride)
            UNROLLED (uint step = 0; step < UNROLL; step++)
                add_slices(p, &lane, first + step * stride, true);
    UNROLL_BY(1)
    for (; first + SLICE <= k; first += stride)
        add_slices(p, &lane, first, true);
    if (!QUANTIZED && first < k)
        add_slices(p, &lane, first, false);

    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            hand_in(p, shared, k_lane, i * M_LANES + m_lane, j * N_LANES + n_lane, lane.sums[i][j]);
    reduce_and_store(p, shared);
}

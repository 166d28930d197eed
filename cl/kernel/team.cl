/* Matvec and small batches on a GPU. A team of K_LANES lanes walks along N_EACH rows of w, each
 * lane taking every K_LANES-th slice straight from memory into registers. One load of x serves all
 * the rows, and one decoded weight serves M_EACH rows of x. Lanes meet only once, to add up.
 *
 * A work-group holds N_LANES x M_LANES teams, dealt out ADJACENT lanes at a time: within a run,
 * lanes read neighbouring weights, and from run to run they read the same x. */

typedef Partials Shared;

#define STRIDE (K_LANES * SLICE)

/* With so few rows of x, they are fetched ahead too, and scaling each dot product is cheaper than
 * scaling each weight. */
#define BY_DOTS (M_EACH <= 2 && !F64_SUMS)

typedef struct {
    Row w[N_EACH];
    global const uchar *x[M_EACH];
} Cursor;

typedef struct {
    Fetched w[N_EACH];
    float4 x[M_EACH][SLICE / 4];
} Step;

INLINE void move_cursor(const Product *p, Cursor *at, uint w_count, uint x_count)
{
    UNROLLED (uint j = 0; j < N_EACH; j++)
        at->w[j] = w_advance(p, at->w[j], w_count);
    UNROLLED (uint i = 0; i < M_EACH; i++)
        at->x[i] = x_advance(p, at->x[i], x_count);
}

INLINE void fetch_x(const Product *p, const Cursor *at, uint first, bool whole, Step *step)
{
    UNROLLED (uint quad = 0; quad < SLICE / 4; quad++)
        UNROLLED (uint i = 0; i < M_EACH; i++)
#if BUFFERS == 2
            step->x[i][quad] = x_quad(p, at->x[i], first + 4 * (quad ^ get_local_id(0) / (32 / SLICE) % (SLICE / 4)), whole);
#else
            step->x[i][quad] = x_quad(p, at->x[i], first + 4 * quad, whole);
#endif
}

INLINE void fetch_w(const Product *p, const Cursor *at, uint ahead, uint first, bool whole, Step *step)
{
    UNROLLED (uint j = 0; j < N_EACH; j++)
        step->w[j] = w_slice(p, w_advance(p, at->w[j], ahead), first, whole);
}

INLINE void multiply(Step *step, Sum sums[M_EACH][N_EACH])
{
    Slice slices[N_EACH];
    UNROLLED (uint j = 0; j < N_EACH; j++)
        slices[j] = unpack(step->w[j]);
#if BUFFERS == 2
    UNROLLED (uint bit = 1; bit < SLICE / 4; bit *= 2)
      UNROLLED (uint q = 0; q < SLICE / 4; q++)
        if (!(q & bit)) UNROLLED (uint i = 0; i < M_EACH; i++) { bool sw = get_local_id(0) / (32 / SLICE) & bit; float4 a = step->x[i][q], b = step->x[i][q | bit]; step->x[i][q] = sw ? b : a; step->x[i][q | bit] = sw ? a : b; }
#endif
#if BY_DOTS
    UNROLLED (uint i = 0; i < M_EACH; i++) {
        float x[SLICE];
        UNROLLED (uint quad = 0; quad < SLICE / 4; quad++)
            spread(step->x[i][quad], x + 4 * quad);
        UNROLLED (uint j = 0; j < N_EACH; j++)
            sums[i][j] = add_dot(sums[i][j], slices[j], x);
    }
#else
    UNROLLED (uint quad = 0; quad < SLICE / 4; quad++) {
        float w[N_EACH][4], x[4];
        UNROLLED (uint j = 0; j < N_EACH; j++)
            UNROLLED (uint c = 0; c < 4; c++)
                w[j][c] = weight(slices[j], 4 * quad + c);
        UNROLLED (uint i = 0; i < M_EACH; i++) {
            spread(step->x[i][quad], x);
            UNROLLED (uint c = 0; c < 4; c++)
                UNROLLED (uint j = 0; j < N_EACH; j++)
                    sums[i][j] += (Sum)w[j][c] * x[c];
        }
    }
#endif
}

#define X_AHEAD (DEPTH == 1)

/* UNROLL steps are in flight at once. Each is fetched under a condition of its own, and that keeps
 * a compiler from putting the loads off until they are needed. */
INLINE void walk(const Product *p, Cursor at, uint start, Sum sums[M_EACH][N_EACH])
{
    uint within = start % BLOCK_VALUES;
    move_cursor(p, &at, start - within, start);
    Step steps[UNROLL];
    int left = (p->k / SLICE * SLICE + STRIDE - 1 - start) / STRIDE;
    UNROLLED (int s = 0; s < UNROLL; s++) {
        if (s < left) {
            fetch_w(p, &at, s * STRIDE, within, true, &steps[s]);
            if (X_AHEAD)
                fetch_x(p, &at, s * STRIDE, true, &steps[s]);
        }
    }
    UNROLL_BY(1)
    for (; left > 0; left -= UNROLL) {
        UNROLLED (int s = 0; s < UNROLL; s++) {
            if (s < left) {
                if (!X_AHEAD)
                    fetch_x(p, &at, s * STRIDE, true, &steps[s]);
                multiply(&steps[s], sums);
            }
            if (s + UNROLL < left) {
                fetch_w(p, &at, (s + UNROLL) * STRIDE, within, true, &steps[s]);
                if (X_AHEAD)
                    fetch_x(p, &at, (s + UNROLL) * STRIDE, true, &steps[s]);
            }
        }
        move_cursor(p, &at, UNROLL * STRIDE, UNROLL * STRIDE);
    }
}

INLINE void compute(const Product *p, local Shared *shared)
{
    uint id = get_local_id(0), run = id / ADJACENT;
    uint n_lane = run % N_LANES;
    uint m_lane = run / N_LANES % M_LANES;
    uint k_lane = run / (N_LANES * M_LANES) * ADJACENT + id % ADJACENT;

    Cursor rows;
    Sum sums[M_EACH][N_EACH];
    UNROLLED (uint j = 0; j < N_EACH; j++)
        rows.w[j] = w_row(p, p->tile_column + j * N_LANES + n_lane);
    UNROLLED (uint i = 0; i < M_EACH; i++) {
        rows.x[i] = x_row(p, p->tile_row + i * M_LANES + m_lane);
        UNROLLED (uint j = 0; j < N_EACH; j++)
            sums[i][j] = 0;
    }

    if (!QUANTIZED && p->k % SLICE && k_lane == K_LANES - 1) {
        Step tail;
        fetch_w(p, &rows, 0, p->k / SLICE * SLICE, false, &tail);
        fetch_x(p, &rows, p->k / SLICE * SLICE, false, &tail);
        multiply(&tail, sums);
    }
    walk(p, rows, k_lane * SLICE, sums);

    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            hand_in(p, shared, k_lane, i * M_LANES + m_lane, j * N_LANES + n_lane, sums[i][j]);
    reduce_and_store(p, shared);
}

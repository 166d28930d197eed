/* Matmul on a GPU. A work-group steps along k, DEPTH at a time. It decodes its rows of x and w into
 * local memory, k-major, and each lane multiplies them into M_EACH x N_EACH sums in registers. The
 * next step's loads are under way meanwhile.
 *
 * With one k lane every sum runs in index order, or by chunks, as exact and invariant numerics ask.
 * More k lanes share out each step, to fill a large GPU when y is small. */

/* Local memory holds a line of the tile for each k. Lanes that stage different parts of one row
 * write a whole number of lines apart, so each part is skewed to other memory banks. */
#define SKEW(part) GREATER(4, 32 / (DEPTH / (part)))
#define X_SKEW (X_TRANSPOSED ? 0 : SKEW(4))
#define W_SKEW (W_TRANSPOSED ? 0 : SKEW(SLICE))
#define X_AT(l, i) ((l)*TILE_M + (l) / 4 * X_SKEW + (i))
#define W_AT(l, j) ((l)*TILE_N + (l) / SLICE * W_SKEW + (j))

typedef struct {
    float4 x[DIV_UP(X_AT(DEPTH, 0), 4)];
    float4 w[DIV_UP(W_AT(DEPTH, 0), 4)];
} Step;

typedef union {
    Step steps[BUFFERS];
#if K_LANES > 1
    Partials partials;
#endif
} Shared;

/* ---- From global memory, through registers, to local memory ---------------------------------- */

/* A step's quads of x and slices of w are dealt out to the lanes, in the order that memory has. */
#define X_PARTS (TILE_M * DEPTH / 4)
#define W_PARTS (TILE_N * DEPTH / SLICE)
#define X_TURNS DIV_UP(X_PARTS, LANES)
#define W_TURNS DIV_UP(W_PARTS, LANES)

typedef struct {
    float4 x[X_TURNS];
    Fetched w[W_TURNS];
} InFlight;

typedef struct {
    uint row, l;
} Cell;

INLINE Cell cell_of(uint part, uint part_size, uint rows, bool transposed)
{
    uint per_line = (transposed ? rows : DEPTH) / part_size;
    uint line = part / per_line, along = part % per_line * part_size;
    Cell cell = {transposed ? along : line, transposed ? line : along};
    return cell;
}

INLINE void fetch_parts(const Product *p, InFlight *next, uint first, bool whole)
{
    UNROLLED (uint turn = 0; turn < W_TURNS; turn++) {
        uint part = turn * LANES + get_local_id(0);
        Cell at = cell_of(W_PARTS % LANES ? part % W_PARTS : part, SLICE, TILE_N, W_TRANSPOSED);
        uint j = p->tile_column + at.row, l = first + at.l;
        next->w[turn] =
            W_TRANSPOSED ? w_column_slice(p, l, j, whole) : w_slice(p, w_row(p, j), l, whole);
    }
    UNROLLED (uint turn = 0; turn < X_TURNS; turn++) {
        uint part = turn * LANES + get_local_id(0);
        Cell at = cell_of(X_PARTS % LANES ? part % X_PARTS : part, 4, TILE_M, X_TRANSPOSED);
        uint i = p->tile_row + at.row, l = first + at.l;
        next->x[turn] =
            X_TRANSPOSED ? x_column_quad(p, l, i, whole) : x_quad(p, x_row(p, i), l, whole);
    }
}

/* Columns of a transposed operand are whole only away from the edge of y. */
INLINE void fetch_step(const Product *p, InFlight *next, uint first)
{
    if (first + DEPTH <= p->k && (!X_TRANSPOSED || p->tile_row + TILE_M <= p->m) &&
        (!W_TRANSPOSED || p->tile_column + TILE_N <= p->n))
        fetch_parts(p, next, first, true);
    else if (first < p->k)
        fetch_parts(p, next, first, false);
}

INLINE void stage_quad(local float *at, float4 quad, uint pitch, bool transposed)
{
    if (transposed)
        *(local float4 *)at = quad;
    else
        at[0] = quad.x, at[pitch] = quad.y, at[2 * pitch] = quad.z, at[3 * pitch] = quad.w;
}

INLINE void stage(const Product *p, const InFlight *next, local Step *step)
{
    UNROLLED (uint turn = 0; turn < X_TURNS; turn++) {
        uint part = turn * LANES + get_local_id(0);
        Cell at = cell_of(part, 4, TILE_M, X_TRANSPOSED);
        if (X_PARTS % LANES == 0 || part < X_PARTS)
            stage_quad((local float *)step->x + X_AT(at.l, at.row), next->x[turn], TILE_M,
                       X_TRANSPOSED);
    }
    UNROLLED (uint turn = 0; turn < W_TURNS; turn++) {
        uint part = turn * LANES + get_local_id(0);
        Cell at = cell_of(part, SLICE, TILE_N, W_TRANSPOSED);
        local float *w = (local float *)step->w + W_AT(at.l, at.row);
        Slice slice = unpack(next->w[turn], p->book);
        if (W_PARTS % LANES == 0 || part < W_PARTS)
            UNROLLED (uint c = 0; c < SLICE; c += 4) {
                float4 quad = (float4)(weight(slice, c), weight(slice, c + 1), weight(slice, c + 2),
                                       weight(slice, c + 3));
                stage_quad(w + c * (W_TRANSPOSED ? 1 : TILE_N), quad, TILE_N, W_TRANSPOSED);
            }
    }
}

/* ---- From local memory to sums --------------------------------------------------------------- */

/* Which of the tile's rows (or columns) is a lane's e-th. They come in fours where they can, for
 * wide loads, and neighbouring lanes hold neighbouring fours. */
INLINE uint owned(uint e, uint lane, uint lanes, uint each)
{
    uint width = each % 4 ? 1 : 4;
    return (e / width * lanes + lane) * width + e % width;
}

INLINE void read_owned(local const float *line, uint lane, uint lanes, uint each, float *values)
{
    UNROLLED (uint e = 0; e < GREATER(M_EACH, N_EACH); e++) {
        if (e < each && each % 4)
            values[e] = line[owned(e, lane, lanes, each)];
        else if (e < each && e % 4 == 0)
            spread(*(local const float4 *)(line + owned(e, lane, lanes, each)), values + e);
    }
}

typedef struct {
    uint m, n, k;
    Sum sums[M_EACH][N_EACH];
#if INVARIANT
    Sum chunks[M_EACH][N_EACH]; /* those that have ended */
#endif
} Lane;

#if INVARIANT
#define TOTALS chunks
#else
#define TOTALS sums
#endif

/* `done` counts along k. */
INLINE void end_chunk(Lane *lane, uint done)
{
#if INVARIANT
    if (done % CLN_CHUNK == 0)
        UNROLLED (uint i = 0; i < M_EACH; i++)
            UNROLLED (uint j = 0; j < N_EACH; j++)
                lane->chunks[i][j] += lane->sums[i][j], lane->sums[i][j] = 0;
#endif
}

#define LANE_DEPTH (DEPTH / K_LANES)

#define LINES_TOGETHER LESSER(LANE_DEPTH, UNROLL & -UNROLL)

INLINE void multiply_line(Lane *lane, local const float *x_line, local const float *w_line)
{
    float x[M_EACH], w[N_EACH];
    read_owned(x_line, lane->m, M_LANES, M_EACH, x);
    read_owned(w_line, lane->n, N_LANES, N_EACH, w);
    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint c = 0; c < N_EACH; c++) {
            uint j = i % 2 ? N_EACH - 1 - c : c; /* to and fro: each turn keeps an operand */
            lane->sums[i][j] += (Sum)w[j] * x[i];
        }
}

INLINE void multiply(Lane *lane, local const Step *step, uint done)
{
    local const float *x_lines = (local const float *)step->x + X_AT(lane->k * LANE_DEPTH, 0);
    local const float *w_lines = (local const float *)step->w + W_AT(lane->k * LANE_DEPTH, 0);
    UNROLL_BY(1)
    for (uint first = 0; first < LANE_DEPTH; first += LINES_TOGETHER) {
        UNROLLED (uint l = 0; l < LINES_TOGETHER; l++)
            multiply_line(lane, x_lines + X_AT(first, 0) + X_AT(l, 0),
                          w_lines + W_AT(first, 0) + W_AT(l, 0));
        end_chunk(lane, done + first + LINES_TOGETHER);
    }
}

INLINE void compute(const Product *p, local Shared *shared)
{
    /* Squads of ADJACENT lanes lie side by side, so that a GPU's unit of 32 or 64 covers a squarish
     * patch. */
    uint id = get_local_id(0), squad = id % (M_LANES * N_LANES) / ADJACENT;
    Lane lane;
    lane.m = squad % M_LANES;
    lane.n = squad / M_LANES * ADJACENT + id % ADJACENT;
    lane.k = K_LANES == 1 ? 0 : id / (M_LANES * N_LANES);
    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            lane.sums[i][j] = 0, lane.TOTALS[i][j] = 0;

    /* The next step's loads start before a barrier, where no compiler can put them off. Without the
     * first, PoCL takes the first fetch for the loop's condition, and runs it for one lane. */
    InFlight next;
    fetch_step(p, &next, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_BY(1)
    for (uint first = 0; first < p->k; first += DEPTH) {
        local Step *step = &shared->steps[first / DEPTH % BUFFERS];
        stage(p, &next, step);
        fetch_step(p, &next, first + DEPTH);
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply(&lane, step, first);
        if (BUFFERS == 1)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (BUFFERS > 1 && K_LANES > 1)
        barrier(CLK_LOCAL_MEM_FENCE);

    end_chunk(&lane, 0);
    local Partials *partials = (local Partials *)shared;
    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            hand_in(p, partials, lane.k, owned(i, lane.m, M_LANES, M_EACH),
                    owned(j, lane.n, N_LANES, N_EACH), lane.TOTALS[i][j]);
    reduce_and_store(p, partials);
}

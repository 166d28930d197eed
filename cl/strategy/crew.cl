/* Rounded matmul on a GPU, by products of small tiles. A crew is 4 lanes along m and 8 along n, and
 * K_LANES crews share out the steps along k.
 *
 * Each lane decodes one slice of each of its rows of w, from its feed straight into the pairs that
 * the primitive takes. x has been packed by an earlier launch, in the order in which lanes read it.
 * It comes in beats of UNROLL steps for each crew, through local memory if crews share it. All that
 * the next beat needs is loaded at once, since a lane that waits for one load waits for them all.
 *
 * A row of x whose sums are not finite is computed again in f32, since pairs may merely have lacked
 * the range. */

/* Whole multiples of an f16 are exact even where they are subnormal. */
#ifndef SCALE_PARTS
#define SCALE_PARTS 1
#endif

#define BEGINS_WITH_BARRIER true
#define M_CREWS (M_LANES / 4)
#define N_CREWS (N_LANES / 8)
#define STRIPS (M_EACH / 2)
#define PASS_ROWS (M_CREWS * CLN_STRIP_ROWS) /* of y, that are stored at once */
#define STEP_CELLS (TILE_M * 8)              /* of x */
#define SHARES_X (N_CREWS > 1)
#define BEAT_CELLS (BEAT_STEPS * STEP_CELLS)
#define X_LOADS (BEAT_CELLS / LANES)
#define X_STAGES CLN_X_STAGES(STAGED, BEAT_CELLS)

typedef struct {
    union {
        struct {
            Stage w;
#if SHARES_X
            uint4 x[X_STAGES][BEAT_CELLS];
#endif
        } staged;
        float parts[K_LANES][PASS_ROWS][TILE_N + 4]; /* the pitch spreads rows over the banks */
    } turn;
    float factors[TILE_M];
    uint doubts[DIV_UP(TILE_M, 32)]; /* a bit for each row to compute again */
    Exchange exchange;
} Shared;

typedef struct {
    uint n_lane, position, m_crew, k_crew;
} Lane;

typedef float4 Sums[STRIPS][N_EACH / 2];

/* Of the tile's rows of y, the first of the two that a lane has in a strip. */
INLINE uint row_in(const Lane *lane, uint strip)
{
    return strip * PASS_ROWS + lane->m_crew * CLN_STRIP_ROWS + 2 * lane->position;
}

/* ---- Multiplying ----------------------------------------------------------------------------- */

/* Where in a beat of x a lane finds the i-th of the cells that it multiplies. */
INLINE uint cell_of(const Lane *lane, uint i)
{
    uint step = lane->k_crew * UNROLL + i / (2 * STRIPS);
    uint strip = i / 2 % STRIPS * M_CREWS + lane->m_crew;
    return step * STEP_CELLS + (2 * strip + i % 2) * CREW + get_local_id(0) % CREW;
}

/* Past the end any x will do, since w is zeros, and past the last row a tile reads whatever follows
 * in the scratch. */
INLINE void load_x(const Product *p, const Lane *lane, uint beat, uint4 *x)
{
    UNROLLED (uint i = 0; i < X_LOADS; i++) {
        uint cell = i * LANES + get_local_id(0) % LANES;
        uint step = SHARES_X ? cell / STEP_CELLS : lane->k_crew * UNROLL + i / (2 * STRIPS);
        cell = SHARES_X ? cell % STEP_CELLS : cell_of(lane, i) - step * STEP_CELLS;
        x[i] = pairs_at(p, min(beat * BEAT_STEPS + step, step_count(p) - 1),
                        p->tile_row / CLN_STRIP_ROWS, 0)[cell];
    }
}

INLINE void decode_pairs(const Product *p, Fetched fetched, uint2 *pairs)
{
    Slice slice = unpack(fetched, p->book);
#if QUANTIZED
    UNROLLED (uint i = 0; i < 4; i++)
        pairs[i] = scale_bytes(PICK(slice.bits, i), QUANT_ZERO, slice.scale.x * SCALE_PARTS,
                               HAS_MINIMUM ? slice.minimum.x : 0.0f);
#elif BLOCK_BYTES == 1
    UNROLLED (uint i = 0; i < 4; i++)
        pairs[i] = (uint2)(pack_pair(weight(slice, 4 * i), weight(slice, 4 * i + 1)),
                           pack_pair(weight(slice, 4 * i + 2), weight(slice, 4 * i + 3)));
#else
    UNROLLED (uint i = 0; i < 4; i++)
        pairs[i] = (uint2)(PICK(slice.bits, 2 * i), PICK(slice.bits, 2 * i + 1));
#endif
}

INLINE void multiply(const Product *p, const Lane *lane, uint beat, uint step, const Feed *feed,
                     const uint4 *own_x, local Shared *shared, Sums sums)
{
    uint2 w[N_EACH][4];
    UNROLLED (uint j = 0; j < N_EACH; j++)
        decode_pairs(p, fed_slice(p, feed, &shared->turn.staged.w, beat, step, j), w[j]);
    TILE_LOOP (uint at = 0; at < 4 * STRIPS * N_EACH / 2; at++) {
        uint j = at % (N_EACH / 2), strip = at / (N_EACH / 2) % STRIPS;
        uint word = at / (STRIPS * N_EACH / 2), cell = (step * STRIPS + strip) * 2 + word / 2;
#if SHARES_X
        uint4 x = shared->turn.staged.x[beat % X_STAGES][cell_of(lane, cell)];
#else
        uint4 x = own_x[cell];
#endif
        uint2 upper = w[2 * j][word], lower = w[2 * j + 1][word];
        sums[strip][j] = multiply_tiles((uint4)(upper.x, lower.x, upper.y, lower.y),
                                        word % 2 ? x.hi : x.lo, sums[strip][j], &shared->exchange);
    }
}

INLINE void walk(const Product *p, const Lane *lane, local Shared *shared, Sums sums)
{
    Feed feed;
    uint4 x[X_LOADS], next_x[X_LOADS];
    start_feed(p, lane->n_lane, lane->k_crew * UNROLL * CLN_STRIP_STEP + lane->position * SLICE,
               &feed);
    if (p->k)
        load_x(p, lane, 0, next_x);
    UNROLL_BY(1)
    for (uint beat = 0; beat * BEAT_STEPS < step_count(p); beat++) {
        receive_beat(p, beat, &feed, &shared->turn.staged.w);
        UNROLLED (uint i = 0; i < X_LOADS; i++) {
#if SHARES_X
            shared->turn.staged.x[beat % X_STAGES][i * LANES + get_local_id(0)] = next_x[i];
#else
            x[i] = next_x[i];
#endif
        }
        load_x(p, lane, beat + 1, next_x);
        request_more(p, beat, &feed);
        barrier(CLK_LOCAL_MEM_FENCE);
        TILE_LOOP (uint step = 0; step < UNROLL; step++)
            multiply(p, lane, beat, step, &feed, x, shared, sums);
        if (X_STAGES == 1)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* ---- Storing --------------------------------------------------------------------------------- */

INLINE bool is_doubted(local const Shared *shared, uint row)
{
    return (shared->doubts[row / 32] >> (row % 32)) & 1;
}

INLINE void find_doubts(const Product *p, const Lane *lane, Sums sums, local Shared *shared)
{
    UNROLLED (uint strip = 0; strip < STRIPS; strip++) {
        uint row = row_in(lane, strip);
        float2 total = (float2)(shared->factors[row], shared->factors[row + 1]);
        UNROLLED (uint j = 0; j < N_EACH / 2; j++)
            total += sums[strip][j].lo + sums[strip][j].hi;
        uint bits = (!isfinite(total.x) && p->tile_row + row < p->m) |
                    ((!isfinite(total.y) && p->tile_row + row + 1 < p->m) << 1);
        if (bits)
            atomic_or(&shared->doubts[row / 32], bits << (row % 32));
    }
}

/* Of the lane's rows and columns. */
INLINE float sum_at(Sums sums, uint i, uint j)
{
    return PICK_4(sums[i / 2][j / 2], 2 * j + i % 2);
}

/* The first `count` strips go, and the rest move up, since registers cannot be indexed. */
INLINE void drop_strips(uint count, Sums sums)
{
    UNROLLED (uint i = 0; i < STRIPS * N_EACH / 2; i++)
        if (i / (N_EACH / 2) >= count)
            sums[i / (N_EACH / 2) - count][i % (N_EACH / 2)] =
                sums[i / (N_EACH / 2)][i % (N_EACH / 2)];
}

#if K_LANES == 1 && !WINDOW_SIDES && defined RESULT && !NARROW_SIDES

/* A lane has whole sums, and eight lanes have neighbouring columns, so each stores its own. It
 * takes no branch for an output, which lets the loads and the activations of many overlap. */
#define STRIPS_AT_ONCE LESSER(STRIPS & -STRIPS, 4)
#define OWN_COLUMNS (N_EACH / MATRICES)

INLINE void store_strips(const Product *p, const Lane *lane, uint strip, Sums sums,
                         local Shared *shared)
{
    Output outputs[2 * STRIPS_AT_ONCE][OWN_COLUMNS];
    UNROLLED (uint i = 0; i < 2 * STRIPS_AT_ONCE; i++) {
        const uint row = row_in(lane, strip + i / 2) + i % 2;
        const Output first = place_output(p, row, lane->n_lane, !is_doubted(shared, row));
        UNROLLED (uint j = 0; j < OWN_COLUMNS; j++) {
            outputs[i][j] = first;
            outputs[i][j].j += j * N_LANES;
            outputs[i][j].exists &= outputs[i][j].j < p->n;
            load_ending_inputs(p, &outputs[i][j]);
        }
    }
    UNROLLED (uint i = 0; i < 2 * STRIPS_AT_ONCE; i++) {
        const float factor = shared->factors[row_in(lane, strip + i / 2) + i % 2];
        float values[OWN_COLUMNS];
        UNROLLED (uint j = 0; j < OWN_COLUMNS; j++)
            values[j] = apply_epilogue(p, outputs[i][j], sum_at(sums, i, j) * factor,
                                       sum_at(sums, i, N_EACH - OWN_COLUMNS + j) * factor);
        UNROLLED (uint j = 0; j < OWN_COLUMNS; j++) {
            global uchar *y = p->y + offset_of(p->launch->y, outputs[i][j].i, outputs[i][j].j);
            if (outputs[i][j].exists)
                store_value(y, Y_TYPE, values[j]);
        }
    }
    drop_strips(STRIPS_AT_ONCE, sums);
}

#else

#define STRIPS_AT_ONCE 1

INLINE float add_crews(local const Shared *shared, uint row, uint column)
{
    float sum = shared->turn.parts[0][row][column];
    UNROLLED (uint crew = 1; crew < K_LANES; crew++)
        sum += shared->turn.parts[crew][row][column];
    return sum;
}

/* The row and the column of one of a pass's outputs. A convolution's y is transposed. */
#define PASS_OUTPUTS (PASS_ROWS * TILE_COLUMNS)
INLINE uint2 place_in_pass(uint at)
{
    return WINDOW_SIDES ? (uint2)(at % PASS_ROWS, at / PASS_ROWS)
                        : (uint2)(at / TILE_COLUMNS, at % TILE_COLUMNS);
}

/* Through local memory, so that neighbouring lanes store neighbouring outputs. */
INLINE void store_strips(const Product *p, const Lane *lane, uint strip, Sums sums,
                         local Shared *shared)
{
    UNROLLED (uint i = 0; i < 2 * N_EACH; i++)
        shared->turn.parts[lane->k_crew][row_in(lane, 0) + i % 2][i / 2 * N_LANES + lane->n_lane] =
            sum_at(sums, i % 2, i / 2);
    drop_strips(1, sums);
    barrier(CLK_LOCAL_MEM_FENCE);

    Output outputs[DIV_UP(PASS_OUTPUTS, LANES)];
    UNROLLED (uint turn = 0; turn < DIV_UP(PASS_OUTPUTS, LANES); turn++) {
        uint at = turn * LANES + get_local_id(0), row = strip * PASS_ROWS + place_in_pass(at).x;
        outputs[turn] =
            find_output(p, row, place_in_pass(at).y, at < PASS_OUTPUTS && !is_doubted(shared, row));
    }
    UNROLLED (uint turn = 0; turn < DIV_UP(PASS_OUTPUTS, LANES); turn++) {
        uint at = (turn * LANES + get_local_id(0)) % PASS_OUTPUTS;
        uint i = place_in_pass(at).x, j = place_in_pass(at).y;
        float factor = shared->factors[strip * PASS_ROWS + i];
        finish_output(p, outputs[turn], add_crews(shared, i, j) * factor,
                      GATED ? add_crews(shared, i, j + TILE_COLUMNS) * factor : 0.0f);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

#endif

/* ---- Rows in doubt --------------------------------------------------------------------------- */

INLINE uint next_doubt(local const Shared *shared, uint row)
{
    while (row < TILE_M && !is_doubted(shared, row))
        row += shared->doubts[row / 32] ? 1 : 32 - row % 32;
    return row;
}

/* A lane for each column. */
INLINE void compute_again(const Product *p, uint row, local Shared *shared)
{
    uint column = get_local_id(0) % TILE_COLUMNS;
    float sums[MATRICES] = {0.0f}, squares = 0.0f;
    UNROLL_BY(1)
    for (uint part = 0; part * DEPTH < p->k; part++) {
        fill_stage(p, part, &shared->turn.staged.w);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(1)
        for (uint first = 0; first < DEPTH && part * DEPTH + first < p->k; first += SLICE) {
            float16 x = x_run(p, x_row(p, p->tile_row + row), part * DEPTH + first, QUANTIZED);
            x = weigh_run(x, norm_run(p, part * DEPTH + first), &squares);
            UNROLLED (uint matrix = 0; matrix < MATRICES; matrix++) {
                Slice slice = unpack(
                    any_slice(p, &shared->turn.staged.w, part, matrix, column, first), p->book);
                UNROLLED (uint l = 0; l < SLICE; l++)
                    sums[matrix] += weight(slice, l) * PICK_16(x, l);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) < TILE_COLUMNS)
        store_gated(p, row, column, sums[0] * norm_factor_for(p, squares),
                    sums[MATRICES - 1] * norm_factor_for(p, squares));
}

INLINE void compute(const Product *p, local Shared *shared)
{
    uint id = get_local_id(0), crew = id / CREW;
    Lane lane;
    Sums sums;
    lane.position = id % 4;
    lane.n_lane = crew % N_CREWS * 8 + id % CREW / 4;
    lane.m_crew = crew / N_CREWS % M_CREWS;
    lane.k_crew = crew / (N_CREWS * M_CREWS) % K_LANES; /* so that a compiler knows its range */
    UNROLLED (uint strip = 0; strip < STRIPS; strip++) {
        UNROLLED (uint j = 0; j < N_EACH / 2; j++)
            sums[strip][j] = 0.0f;
    }
    float factor = id < TILE_M && p->tile_row + id < p->m ? *factor_of(p, p->tile_row + id) : 0.0f;
    walk(p, &lane, shared, sums);

    if (id < TILE_M)
        shared->factors[id] = factor * (1.0f / SCALE_PARTS);
    if (id < DIV_UP(TILE_M, 32))
        shared->doubts[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    find_doubts(p, &lane, sums, shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_BY(1)
    for (uint strip = 0; strip < STRIPS && p->tile_row + strip * PASS_ROWS < p->m;
         strip += STRIPS_AT_ONCE)
        store_strips(p, &lane, strip, sums, shared);
    UNROLL_BY(1)
    for (uint row = next_doubt(shared, 0); row < TILE_M; row = next_doubt(shared, row + 1))
        compute_again(p, row, shared);
}

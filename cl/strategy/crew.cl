/* Rounded matmul on a GPU, by products of small tiles. A crew is 4 lanes along m and 8 along n, and
 * K_LANES crews share out the steps of each stage.
 *
 * Each lane decodes one slice of each of its rows of w, from the stage straight into the pairs that
 * the primitive takes. x has been packed by an earlier launch, in the order in which lanes read it,
 * and so needs no local memory. A row of x whose sums are not finite is computed again in f32,
 * since pairs may merely have lacked the range. */

#define M_CREWS (M_LANES / 4)
#define N_CREWS (N_LANES / 8)
#define STRIPS (M_EACH / 2)
#define STEPS (DEPTH / CLN_STRIP_STEP / K_LANES)
#define PASS_ROWS (M_CREWS * CLN_STRIP_ROWS) /* of y, that are stored at once */

typedef struct {
    union {
        Stage stage;
        float parts[K_LANES][PASS_ROWS][TILE_N + 4]; /* the pitch spreads rows over the banks */
    } turn;
    float factors[TILE_M];
    uint doubts[DIV_UP(TILE_M, 32)]; /* a bit for each row to compute again */
    Exchange exchange;
} Shared;

typedef struct {
    uint n_lane, position, m_crew, k_crew;
    uint4 x[UNROLL][STRIPS][2]; /* of the next steps */
    float4 sums[N_EACH / 2][STRIPS];
} Lane;

/* Of the tile's rows of y, the first of the two that a lane has in a strip. */
INLINE uint row_in(const Lane *lane, uint strip)
{
    return strip * PASS_ROWS + lane->m_crew * CLN_STRIP_ROWS + 2 * lane->position;
}

/* ---- Multiplying ----------------------------------------------------------------------------- */

/* `step` counts the crew's own. Past the end, any x will do, since w is zeros. Past the last row, a
 * tile reads whatever follows in the scratch. */
INLINE void fetch_x(const Product *p, Lane *lane, uint step, uint slot)
{
    step = min((step / STEPS * K_LANES + lane->k_crew) * STEPS + step % STEPS, step_count(p) - 1);
    global const uint4 *pairs =
        pairs_at(p, step, p->tile_row / CLN_STRIP_ROWS + lane->m_crew, get_local_id(0) % CREW);
    UNROLLED (uint i = 0; i < 2 * STRIPS; i++)
        lane->x[slot][i % STRIPS][i / STRIPS] =
            pairs[(i % STRIPS * 2 * M_CREWS + i / STRIPS) * CREW];
}

INLINE void decode_pairs(Row row, uint first, uint2 *pairs)
{
    Slice slice = unpack(fetch_slice(row, first));
#if QUANTIZED
    UNROLLED (uint i = 0; i < 4; i++)
        pairs[i] = scale_bytes(PICK(slice.bits, i), QUANT_ZERO, slice.scale.x,
                               HAS_MINIMUM ? slice.minimum.x : 0.0f);
#else
    UNROLLED (uint i = 0; i < 4; i++)
        pairs[i] = (uint2)(PICK(slice.bits, 2 * i), PICK(slice.bits, 2 * i + 1));
#endif
}

INLINE void multiply(const Product *p, Lane *lane, uint stage, uint step, uint slot,
                     local Shared *shared)
{
    uint first = (lane->k_crew * STEPS + step) * CLN_STRIP_STEP + lane->position * SLICE;
    TILE_LOOP(uint j = 0; j < N_EACH / 2; j++)
    {
        uint2 w[2][4];
        UNROLLED (uint i = 0; i < 2; i++)
            decode_pairs(
                staged_row(p, &shared->turn.stage, (2 * j + i) * N_LANES + lane->n_lane, stage),
                first, w[i]);
        TILE_LOOP(uint at = 0; at < 4 * STRIPS; at++)
        {
            uint word = at / STRIPS, strip = at % STRIPS;
            uint4 x = lane->x[slot][strip][word / 2];
            lane->sums[j][strip] =
                multiply_tiles((uint4)(w[0][word].x, w[1][word].x, w[0][word].y, w[1][word].y),
                               word % 2 ? x.hi : x.lo, lane->sums[j][strip], &shared->exchange);
        }
    }
}

INLINE void walk(const Product *p, Lane *lane, local Shared *shared)
{
    Loads loads;
    load_stage(p, 0, &loads);
    if (p->k)
        UNROLLED (uint slot = 0; slot < UNROLL; slot++)
            fetch_x(p, lane, slot, slot);
    UNROLL_BY(1)
    for (uint stage = 0; stage * DEPTH < p->k; stage++) {
        store_stage(p, stage, &loads, &shared->turn.stage);
        load_stage(p, stage + 1, &loads);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(1)
        for (uint step = 0; step < STEPS; step += UNROLL) {
            TILE_LOOP(uint slot = 0; slot < UNROLL; slot++)
            {
                multiply(p, lane, stage, step + slot, slot, shared);
                fetch_x(p, lane, stage * STEPS + step + slot + UNROLL, slot);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* ---- Storing --------------------------------------------------------------------------------- */

INLINE bool is_doubted(local const Shared *shared, uint row)
{
    return (shared->doubts[row / 32] >> (row % 32)) & 1;
}

INLINE void find_doubts(const Product *p, const Lane *lane, local Shared *shared)
{
    UNROLLED (uint strip = 0; strip < STRIPS; strip++) {
        uint row = row_in(lane, strip);
        float2 total = (float2)(shared->factors[row], shared->factors[row + 1]);
        UNROLLED (uint j = 0; j < N_EACH / 2; j++)
            total += lane->sums[j][strip].lo + lane->sums[j][strip].hi;
        uint bits = (!isfinite(total.x) && p->tile_row + row < p->m) |
                    ((!isfinite(total.y) && p->tile_row + row + 1 < p->m) << 1);
        if (bits)
            atomic_or(&shared->doubts[row / 32], bits << (row % 32));
    }
}

INLINE float add_crews(local const Shared *shared, uint row, uint column)
{
    float sum = shared->turn.parts[0][row][column];
    UNROLLED (uint crew = 1; crew < K_LANES; crew++)
        sum += shared->turn.parts[crew][row][column];
    return sum;
}

/* Through local memory, so that neighbouring lanes store neighbouring outputs. */
INLINE void store_strip(const Product *p, const Lane *lane, uint strip, local Shared *shared)
{
    UNROLLED (uint own = 0; own < STRIPS; own++) {
        if (own == strip) {
            UNROLLED (uint i = 0; i < 2 * N_EACH; i++)
                shared->turn
                    .parts[lane->k_crew][row_in(lane, 0) + i % 2][i / 2 * N_LANES + lane->n_lane] =
                    PICK_4(lane->sums[i / 4][own], i);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_BY(2)
    for (uint at = get_local_id(0); at < PASS_ROWS * TILE_COLUMNS; at += LANES) {
        uint i = at / TILE_COLUMNS, j = at % TILE_COLUMNS, row = strip * PASS_ROWS + i;
        float factor = shared->factors[row];
        if (!is_doubted(shared, row))
            store_gated(p, row, j, add_crews(shared, i, j) * factor,
                        GATED ? add_crews(shared, i, j + TILE_COLUMNS) * factor : 0.0f);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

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
    float sums[MATRICES] = {0.0f};
    UNROLL_BY(1)
    for (uint stage = 0; stage * DEPTH < p->k; stage++) {
        Loads loads;
        load_stage(p, stage, &loads);
        store_stage(p, stage, &loads, &shared->turn.stage);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(1)
        for (uint first = 0; first < DEPTH && stage * DEPTH + first < p->k; first += SLICE) {
            float16 x = x_run(p, x_row(p, p->tile_row + row), stage * DEPTH + first, QUANTIZED);
            UNROLLED (uint matrix = 0; matrix < MATRICES; matrix++) {
                Slice slice = unpack(fetch_slice(
                    staged_row(p, &shared->turn.stage, matrix * TILE_COLUMNS + column, stage),
                    first));
                UNROLLED (uint l = 0; l < SLICE; l++)
                    sums[matrix] += weight(slice, l) * PICK_16(x, l);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) < TILE_COLUMNS)
        store_gated(p, row, column, sums[0], sums[MATRICES - 1]);
}

INLINE void compute(const Product *p, local Shared *shared)
{
    uint id = get_local_id(0), crew = id / CREW;
    Lane lane;
    lane.position = id % 4;
    lane.n_lane = crew % N_CREWS * 8 + id % CREW / 4;
    lane.m_crew = crew / N_CREWS % M_CREWS;
    lane.k_crew = crew / (N_CREWS * M_CREWS);
    UNROLLED (uint strip = 0; strip < STRIPS; strip++) {
        UNROLLED (uint j = 0; j < N_EACH / 2; j++)
            lane.sums[j][strip] = 0.0f;
    }
    float factor = id < TILE_M && p->tile_row + id < p->m ? *factor_of(p, p->tile_row + id) : 0.0f;
    walk(p, &lane, shared);

    if (id < TILE_M)
        shared->factors[id] = factor;
    if (id < DIV_UP(TILE_M, 32))
        shared->doubts[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    find_doubts(p, &lane, shared);
    UNROLL_BY(1)
    for (uint strip = 0; strip < STRIPS && p->tile_row + strip * PASS_ROWS < p->m; strip++)
        store_strip(p, &lane, strip, shared);
    UNROLL_BY(1)
    for (uint row = next_doubt(shared, 0); row < TILE_M; row = next_doubt(shared, row + 1))
        compute_again(p, row, shared);
}

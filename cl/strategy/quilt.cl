/* Rounded matmul by patches that share local memory. A work-group steps along k, DEPTH at a time.
 * It decodes its rows of w to levels, once, and copies those of x. Each lane then multiplies its
 * own. With a BUFFER in registers, the next step's loads are under way meanwhile. */

#define STEP_SLICES (DEPTH / LEVELS)
#define W_PARTS (TILE_N * STEP_SLICES)
#define W_TURNS DIV_UP(W_PARTS, LANES)
#define X_CELLS (TILE_M * SLICE_CELLS) /* of one slice */
#define X_TURNS DIV_UP(STEP_SLICES *X_CELLS, LANES)

/* The spare rows spread the slices of one row over the memory banks. */
typedef struct {
    uint4 x[STEP_SLICES * X_CELLS];
    uint4 w[STEP_SLICES][(TILE_N + 8 / STEP_SLICES) * SLICE_CELLS];
} Shared;

typedef struct {
    Fetched w[W_TURNS];
    uint4 x[X_TURNS];
} InFlight;

/* Spare lanes redo the first parts. */
INLINE uint part_in(uint turn, uint parts)
{
    uint part = turn * LANES + get_local_id(0);
    return (turn + 1) * LANES > parts ? part % parts : part;
}

/* A gate's rows follow w's in the tile. */
INLINE Row tile_row_of_w(const Product *p, uint row)
{
    Row matrix = p->w;
    if (GATED && row >= TILE_COLUMNS)
        matrix = p->gate;
    return row_from(p, matrix, p->tile_column + row % TILE_COLUMNS);
}

/* Slices past the end repeat the last, and are not multiplied. */
INLINE void fetch_step(const Product *p, uint first_slice, InFlight *next AND_IMAGE_PARAMETER)
{
    const uint last = p->k / LEVELS - 1;
    UNROLLED (uint turn = 0; turn < W_TURNS; turn++) {
        uint part = part_in(turn, W_PARTS);
        next->w[turn] = fetch_slice(tile_row_of_w(p, part / STEP_SLICES),
                                    min(first_slice + part % STEP_SLICES, last) * LEVELS);
    }
    UNROLLED (uint turn = 0; turn < X_TURNS; turn++) {
        uint cell = part_in(turn, STEP_SLICES * X_CELLS);
        next->x[turn] = CELL_OF(levels_at(p, min(first_slice + cell / X_CELLS, last), p->tile_row),
                                cell % X_CELLS);
    }
}

INLINE void stage(const Product *p, const InFlight *next, local Shared *shared)
{
    UNROLLED (uint turn = 0; turn < X_TURNS; turn++)
        if (turn < STEP_SLICES * X_CELLS / LANES || get_local_id(0) < STEP_SLICES * X_CELLS % LANES)
            shared->x[turn * LANES + get_local_id(0)] = next->x[turn];
    UNROLLED (uint turn = 0; turn < W_TURNS; turn++) {
        uint part = turn * LANES + get_local_id(0);
        Levels w;
        level_slice(unpack(next->w[turn], p->book), &w);
        if (turn < W_PARTS / LANES || part < W_PARTS)
            UNROLLED (uint i = 0; i < SLICE_CELLS; i++)
                shared->w[part % STEP_SLICES][part / STEP_SLICES * SLICE_CELLS + i] =
                    cell_in(&w, i);
    }
}

INLINE void multiply(Patch *patch, local const Shared *shared, uint slice)
{
    local const uint4 *x_slices = shared->x + slice * X_CELLS + patch->m_lane * SLICE_CELLS,
                      *w_slices = shared->w[slice] + patch->n_lane * SLICE_CELLS;
    Levels w[N_EACH], x;
    UNROLLED (uint j = 0; j < N_EACH; j++)
        READ_LEVELS(STAGED_CELL, w_slices + j * N_LANES * SLICE_CELLS, &w[j]);
    UNROLLED (uint i = 0; i < M_EACH; i++) {
        READ_LEVELS(STAGED_CELL, x_slices + i * M_LANES * SLICE_CELLS, &x);
        UNROLLED (uint j = 0; j < N_EACH; j++)
            patch->sums[i][j] = add_levels(patch->sums[i][j], &w[j], &x);
    }
}

INLINE void compute(const Product *p, local Shared *shared AND_IMAGE_PARAMETER)
{
    const uint slices = p->k / LEVELS;
    Patch patch;
    InFlight next;
    begin_patch(&patch);
    if (BUFFERS && slices)
        fetch_step(p, 0, &next AND_IMAGE);
    UNROLL_BY(1)
    for (uint first = 0; first < slices; first += STEP_SLICES) {
        if (!BUFFERS)
            fetch_step(p, first, &next AND_IMAGE);
        stage(p, &next, shared);
        if (BUFFERS)
            fetch_step(p, first + STEP_SLICES, &next AND_IMAGE);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(1)
        for (uint slice = 0; slice < min(slices - first, (uint)STEP_SLICES); slice++)
            multiply(&patch, shared, slice);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_patch(p, &patch);
}

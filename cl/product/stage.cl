/* A tile's rows of w in local memory, DEPTH weights of each, byte for byte as they are in the
 * buffer. Loads of weights that touch many rows at once are slow, so here neighbouring lanes load
 * neighbouring cells of 16 bytes, and a decoder then reads the copy.
 *
 * Whatever lies outside the matrix is staged as zeros, which every format decodes to zeros. */

#define CELL CLN_WIDEST_LOAD
#define STAGE_BYTES (DEPTH / BLOCK_VALUES * BLOCK_BYTES)
#define IS_IN_STEP (W_ALIGN == CELL && STAGE_BYTES % CELL == 0) /* with the cells */
#define CELLS (IS_IN_STEP ? STAGE_BYTES / CELL : CLN_STAGE_CELLS(STAGE_BYTES))
#define TURNS DIV_UP(TILE_N *CELLS, LANES)

typedef struct {
    uint4 cells[TILE_N][CLN_STAGE_PITCH(STAGE_BYTES)];
} Stage;

/* A lane's share of the next stage, on its way. */
typedef struct {
    uint4 cells[TURNS];
} Loads;

/* A gate's rows follow w's in the tile. */
INLINE Unstaged unstaged_row(const Product *p, uint row)
{
    Unstaged w = p->unstaged;
    if (GATED && row >= TILE_COLUMNS)
        w = p->unstaged_gate;
    w.at += (size_t)(p->tile_column + row % TILE_COLUMNS) * p->launch->w.row_stride;
    return w;
}

/* The bytes in a row's first cell that come before the stage. */
INLINE uint lead_of(Unstaged row, uint stage)
{
    if (IS_IN_STEP)
        return 0;
    return ((uint)(size_t)row.words + (uint)row.at + stage * STAGE_BYTES) % CELL;
}

/* A cell that begins `from` bytes into a row of `length`, and is partly outside it. */
INLINE uint4 load_edge(const Product *p, global const uint *cell, int from, int length)
{
    uint4 words = 0;
    UNROLL_BY(1)
    for (int i = 0; i < 4; i++, from += 4) {
        uint word = 0;
        if (from > -4 && from < length)
            word = W_RAGGED && cell + i == p->ragged ? p->ragged_copy : cell[i];
        words = (uint4)(words.yzw, length - from < 4 ? word & ~(~0u << 8 * (length - from)) : word);
    }
    return words;
}

INLINE void load_stage(const Product *p, uint stage, Loads *loads)
{
    int length = p->k / BLOCK_VALUES * BLOCK_BYTES;
    UNROLLED (uint turn = 0; turn < TURNS; turn++) {
        uint index = turn * LANES + get_local_id(0), row = index / CELLS;
        Unstaged w = unstaged_row(p, row);
        int from = stage * STAGE_BYTES + index % CELLS * CELL - lead_of(w, stage);
        global const uint *cell = w.words + (ptrdiff_t)(w.at + from) / 4;
        loads->cells[turn] = 0;
        if (row < TILE_N && p->tile_column + row % TILE_COLUMNS < p->n && from < length) {
            if (from >= 0 && from + CELL <= length)
                loads->cells[turn] = *(global const uint4 *)cell;
            else
                loads->cells[turn] = load_edge(p, cell, from, length);
        }
    }
}

INLINE void store_stage(const Loads *loads, local Stage *staged)
{
    UNROLLED (uint turn = 0; turn < TURNS; turn++) {
        uint index = turn * LANES + get_local_id(0);
        if (index < TILE_N * CELLS)
            staged->cells[index / CELLS][index % CELLS] = loads->cells[turn];
    }
}

/* Rows that are a multiple of eight apart have one lead, unless their stride can be odd. */
INLINE Row staged_row(const Product *p, local const Stage *staged, uint row, uint stage)
{
    uint alike = BLOCK_BYTES % 2 ? row : row / TILE_COLUMNS * TILE_COLUMNS + row % 8;
    uint lead = lead_of(unstaged_row(p, alike), stage);
    Row start = {(local const uint *)staged->cells[row] + lead / 4, BLOCK_ALIGN < 4 ? lead % 4 : 0};
    return start;
}

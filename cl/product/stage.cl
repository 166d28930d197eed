/* A tile's rows of w in local memory, DEPTH weights of each, byte for byte as they are in the
 * buffer. Loads of weights that touch many rows at once are slow, so here neighbouring lanes load
 * neighbouring cells of 16 bytes, and a decoder then reads the copy.
 *
 * Whatever lies outside the matrix is staged as zeros, which every format decodes to zeros. */

#define CELL CLN_WIDEST_LOAD
#define STAGE_BYTES (DEPTH / BLOCK_VALUES * BLOCK_BYTES)
#define IS_IN_STEP (W_ALIGN == CELL && STAGE_BYTES % CELL == 0) /* with the cells */
#define CELLS (IS_IN_STEP ? STAGE_BYTES / CELL : CLN_STAGE_CELLS(STAGE_BYTES))

/* SIDE lanes load a row together: more touch fewer lines at once, and fewer need fewer addresses.
 */
#define SIDE LESSER(CELLS, GREATER(ADJACENT, LESSER(LANES / TILE_N, 16)))
#define ROW_TURNS DIV_UP(TILE_N, LANES / SIDE)
#define CELL_TURNS DIV_UP(CELLS, SIDE)

typedef struct {
    uint4 cells[TILE_N][CLN_STAGE_PITCH(STAGE_BYTES, BLOCK_BYTES)];
} Stage;

/* The words before a row's first cell. Where blocks are read word by word, rows that all began on a
 * cell would meet in a quarter of the memory banks. */
INLINE uint stagger_of(uint row)
{
    return CLN_STAGGERS(BLOCK_BYTES) ? row % 4 : 0;
}

/* A lane's share of the next stage, on its way. */
typedef struct {
    uint4 cells[ROW_TURNS][CELL_TURNS];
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

INLINE int row_length(const Product *p)
{
    return p->k / BLOCK_VALUES * BLOCK_BYTES;
}

/* The cell begins `from` bytes into its row. Where w is TIGHT, it may reach outside the buffer. */
INLINE uint4 load_cell(const Product *p, global const uint *cell, int from)
{
    if (!W_TIGHT)
        return *(global const uint4 *)cell;
    uint words[4] = {0};
    UNROLLED (int i = 0; i < 4; i++)
        if (from + 4 * i > -4 && from + 4 * i < row_length(p))
            words[i] = W_RAGGED && cell + i == p->ragged ? p->ragged_copy : cell[i];
    return (uint4)(words[0], words[1], words[2], words[3]);
}

INLINE uint row_in_turn(uint turn)
{
    return turn * (LANES / SIDE) + (uint)get_local_id(0) / SIDE;
}

INLINE bool has_cell(uint row_turn, uint cell_turn)
{
    return (LANES % SIDE == 0 || get_local_id(0) < LANES / SIDE * SIDE) &&
           (row_turn < TILE_N / (LANES / SIDE) || row_in_turn(row_turn) < TILE_N) &&
           (cell_turn < CELLS / SIDE || (uint)get_local_id(0) % SIDE < CELLS % SIDE);
}

INLINE void load_stage(const Product *p, uint stage, Loads *loads)
{
    UNROLLED (uint i = 0; i < ROW_TURNS; i++) {
        Unstaged w = unstaged_row(p, row_in_turn(i));
        int from = stage * STAGE_BYTES + (uint)get_local_id(0) % SIDE * CELL - lead_of(w, stage);
        int length = p->tile_column + row_in_turn(i) % TILE_COLUMNS < p->n ? row_length(p) : -CELL;
        global const uint *first = w.words + ((ptrdiff_t)(w.at + from) >> 2);
        UNROLLED (int j = 0; j < CELL_TURNS; j++) {
            loads->cells[i][j] = 0;
            if (has_cell(i, j) && from + j * SIDE * CELL < length && stage * DEPTH < p->k)
                loads->cells[i][j] = load_cell(p, first + j * SIDE * 4, from + j * SIDE * CELL);
        }
    }
}

INLINE void store_cell(uint4 cell, local Stage *staged, uint row, uint i)
{
    if (CLN_STAGGERS(BLOCK_BYTES))
        UNROLLED (uint word = 0; word < 4; word++)
            ((local uint *)&staged->cells[row][i])[stagger_of(row) + word] = PICK_4(cell, word);
    else
        staged->cells[row][i] = cell;
}

/* A row's last cell may have brought bytes that are not the row's. A barrier must follow. */
INLINE void store_stage(const Product *p, uint stage, const Loads *loads, local Stage *staged)
{
    UNROLLED (uint i = 0; i < ROW_TURNS; i++)
        UNROLLED (uint j = 0; j < CELL_TURNS; j++)
            if (has_cell(i, j))
                store_cell(loads->cells[i][j], staged, row_in_turn(i),
                           j * SIDE + (uint)get_local_id(0) % SIDE);
    uint left = row_length(p) - stage * STAGE_BYTES;
    UNROLL_BY(1)
    for (uint i = 0; left < STAGE_BYTES && i < ROW_TURNS; i++) {
        uint row = row_in_turn(i), end = left + lead_of(unstaged_row(p, row), stage);
        if (has_cell(i, 0) && end / CELL % SIDE == (uint)get_local_id(0) % SIDE)
            for (; end % CELL; end++)
                ((local uchar *)staged->cells[row])[4 * stagger_of(row) + end] = 0;
    }
}

/* Rows that are a multiple of eight apart have one lead, unless their stride can be odd. */
INLINE Row staged_row(const Product *p, local const Stage *staged, uint row, uint stage)
{
    uint alike = BLOCK_BYTES % 2 ? row : row / TILE_COLUMNS * TILE_COLUMNS + row % 8;
    uint lead = lead_of(unstaged_row(p, alike), stage);
    Row start = {(local const uint *)staged->cells[row] + stagger_of(row) + lead / 4,
                 BLOCK_ALIGN < 4 ? lead % 4 : 0};
    return start;
}

/* Matmul on a CPU. One work-item owns an M_EACH x N_EACH tile of y. It decodes its rows of w once,
 * DEPTH at a time, into panels with two vectors of ADJACENT rows side by side, and runs a register
 * tile of UNROLL x 2 vectors of sums down x. Every sum runs in index order, so this serves exact
 * numerics too. */

typedef uchar Shared;

typedef JOIN(float, ADJACENT) Weights;
#if F64_SUMS
typedef JOIN(double, ADJACENT) Sums;
#define to_sums JOIN(convert_double, ADJACENT)
#else
typedef Weights Sums;
#define to_sums
#endif

/* A strip is eight rows of w, one in each component of a vector. */
#define PANEL_WIDTH (2 * ADJACENT)
#define STRIPS (PANEL_WIDTH / 8)
#define PANELS (N_EACH / PANEL_WIDTH)

typedef union {
    float8 strips[DEPTH][STRIPS];
    Weights vectors[DEPTH][2];
} Panel;

typedef union {
    Sums vectors[UNROLL][2];
    Sum at[UNROLL][PANEL_WIDTH];
} Patch;

/* Three perfect unshuffles of 64 values swap the two halves of each index. */
INLINE void transpose(float8 *square)
{
    UNROLLED (uint round = 0; round < 3; round++) {
        float8 mixed[8];
        UNROLLED (uint i = 0; i < 4; i++) {
            mixed[i] = (float8)(square[2 * i].even, square[2 * i + 1].even);
            mixed[i + 4] = (float8)(square[2 * i].odd, square[2 * i + 1].odd);
        }
        UNROLLED (uint i = 0; i < 8; i++)
            square[i] = mixed[i];
    }
}

#if W_TRANSPOSED && PER_WORD == 1

INLINE void pack_panels(const Product *p, uint count, uint first, uint depth, Panel *panels)
{
    bool whole = p->tile_column + count * PANEL_WIDTH <= p->n;
    for (uint l = 0; l < depth; l++)
        for (uint panel = 0; panel < count; panel++)
            UNROLLED (uint strip = 0; strip < STRIPS; strip++) {
                uint first_row = p->tile_column + panel * PANEL_WIDTH + 8 * strip;
                panels[panel].strips[l][strip] =
                    plane(w_column_slice(p, first + l, first_row, whole), 0);
            }
}

#else

INLINE void pack_strip(const Product *p, uint first_row, uint first, uint depth, Panel *panel,
                       uint strip)
{
    for (uint l = 0; l < depth; l += SLICE) {
        float8 squares[PER_WORD][8];
        UNROLLED (uint j = 0; j < 8; j++) {
            Slice slice =
                unpack(w_slice(p, w_row(p, first_row + j), first + l, QUANTIZED), p->book);
            UNROLLED (uint place = 0; place < PER_WORD; place++)
                squares[place][j] = plane(slice, place);
        }
        UNROLLED (uint place = 0; place < PER_WORD; place++) {
            transpose(squares[place]);
            UNROLLED (uint word = 0; word < 8; word++)
                panel->strips[l + word * PER_WORD + place][strip] = squares[place][word];
        }
    }
}

INLINE void pack_panels(const Product *p, uint count, uint first, uint depth, Panel *panels)
{
    for (uint strip = 0; strip < count * STRIPS; strip++)
        pack_strip(p, p->tile_column + 8 * strip, first, depth, &panels[strip / STRIPS],
                   strip % STRIPS);
}

#endif

/* A copy of UNROLL rows of x. It is f32 and contiguous, whatever x is, and stays in the nearest
 * cache for all panels. */
#if X_TRANSPOSED && !PICKS_ROWS

#define ROW_QUADS DIV_UP(UNROLL, 4)

typedef union {
    float4 quads[DEPTH][ROW_QUADS];
    float at[DEPTH][4 * ROW_QUADS];
} Activations;

INLINE float activation_at(const Activations *x, uint i, size_t l)
{
    return x->at[l][i];
}

INLINE void copy_rows(const Product *p, uint first_row, uint first, uint depth, Activations *x)
{
    bool whole = first_row + 4 * ROW_QUADS <= p->m;
    for (uint l = 0; l < depth; l++)
        UNROLLED (uint quad = 0; quad < ROW_QUADS; quad++)
            x->quads[l][quad] = x_column_quad(p, first + l, first_row + 4 * quad, whole);
}

#else

typedef union {
    float4 quads[UNROLL][DEPTH / 4];
    float at[UNROLL][DEPTH];
} Activations;

INLINE float activation_at(const Activations *x, uint i, size_t l)
{
    return x->at[i][l];
}

INLINE void copy_rows(const Product *p, uint first_row, uint first, uint depth, Activations *x)
{
    for (uint i = 0; i < UNROLL; i++) {
        XRow row = x_row(p, first_row + i);
        for (size_t quad = 0; quad < depth / 4; quad++)
            x->quads[i][quad] = x_quad(p, row, first + 4 * quad, true);
        if (depth % 4)
            x->quads[i][depth / 4] = x_quad(p, row, first + depth / 4 * 4, false);
    }
}

#endif

/* The lines from `first` to `end`. Under invariant numerics they are a chunk, with a sum of its
 * own.
 */
INLINE void multiply_lines(const Activations *x, const Panel *panel, uint first, uint end,
                           bool opening, Patch *patch)
{
    Sums sums[UNROLL][2];
    UNROLLED (uint i = 0; i < UNROLL; i++)
        UNROLLED (uint side = 0; side < 2; side++)
            sums[i][side] = opening || INVARIANT ? (Sums)0 : patch->vectors[i][side];
    UNROLL_BY(4)
    for (size_t l = first; l < end; l++)
        UNROLLED (uint i = 0; i < UNROLL; i++)
            UNROLLED (uint side = 0; side < 2; side++)
                sums[i][side] += to_sums(panel->vectors[l][side]) * (Sum)activation_at(x, i, l);
    UNROLLED (uint i = 0; i < UNROLL; i++)
        UNROLLED (uint side = 0; side < 2; side++)
            patch->vectors[i][side] =
                INVARIANT && !opening ? patch->vectors[i][side] + sums[i][side] : sums[i][side];
}

INLINE void multiply(const Activations *x, const Panel *panel, uint depth, bool opening,
                     Patch *patch)
{
    if (!INVARIANT)
        multiply_lines(x, panel, 0, depth, opening, patch);
    for (uint first = 0; INVARIANT && first < depth; first += CLN_CHUNK)
        multiply_lines(x, panel, first, min(first + CLN_CHUNK, depth), opening && first == 0,
                       patch);
}

/* Row i of a panel's outputs, from column j of the tile on. */
INLINE void store_panel_row(const Product *p, uint i, uint j, const Patch *patch)
{
#if !EPILOGUE && !PICKS_ROWS && !F64_SUMS && !INVARIANT
    cln_view y = p->launch->y;
    if (Y_TYPE == CLN_F32 && y.column_stride == 4 && p->tile_column + j + PANEL_WIDTH <= p->n) {
        global uchar *at = p->y + offset_of(y, p->tile_row + i, p->tile_column + j);
        UNROLLED (uint side = 0; side < 2; side++)
            JOIN(vstore, ADJACENT)(patch->vectors[i % UNROLL][side], side, (global float *)at);
        return;
    }
#endif
    for (uint column = 0; column < PANEL_WIDTH; column++)
        store_output(p, i, j + column, patch->at[i % UNROLL][column]);
}

INLINE void compute(const Product *p, local Shared *shared)
{
    uint rows = min((uint)M_EACH, sub_sat(p->m, p->tile_row));
    uint panel_count = DIV_UP(min((uint)N_EACH, p->n - p->tile_column), PANEL_WIDTH);
    Panel panels[PANELS];
    Patch patches[DIV_UP(M_EACH, UNROLL)][PANELS];
    Activations x;

    for (uint first = 0; first < p->k; first += DEPTH) {
        uint depth = min((uint)DEPTH, p->k - first);
        pack_panels(p, panel_count, first, depth, panels);
        for (uint i = 0; i < rows; i += UNROLL) {
            copy_rows(p, p->tile_row + i, first, depth, &x);
            for (uint panel = 0; panel < panel_count; panel++)
                multiply(&x, &panels[panel], depth, first == 0, &patches[i / UNROLL][panel]);
        }
    }
    for (uint i = 0; i < rows; i++)
        for (uint panel = 0; panel < panel_count; panel++)
            store_panel_row(p, i, panel * PANEL_WIDTH, &patches[i / UNROLL][panel]);
}

/* Matmul on a CPU. One work-item owns an M_EACH x N_EACH tile of y. It decodes its rows of w once,
 * DEPTH at a time, into panels with 16 rows side by side, and runs a register tile of UNROLL x 16
 * sums down x. Every sum runs in index order, so this serves exact numerics too. */

typedef uchar Shared;

#if F64_SUMS
typedef double8 Sums;
#define to_sums convert_double8
#else
typedef float8 Sums;
#define to_sums
#endif

/* A strip is eight rows of w, one in each component of a vector. A panel is two strips. */
#define PANELS (N_EACH / 16)

typedef struct {
    float8 strips[DEPTH][2];
} Panel;

typedef union {
    Sums strips[UNROLL][2];
    Sum at[UNROLL][16];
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

INLINE void pack_strip(const Product *p, uint first_row, uint first, uint depth, Panel *panel,
                       uint strip)
{
    for (uint l = 0; l < depth; l += SLICE) {
#if W_TRANSPOSED && PER_WORD == 1
        UNROLLED (uint c = 0; c < SLICE; c++)
            panel->strips[l + c][strip] =
                plane(w_column_slice(p, first + l + c, first_row, false), 0);
#else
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
#endif
    }
}

typedef union {
    float4 quads[UNROLL][DEPTH / 4];
    float at[UNROLL][DEPTH];
} Activations;

/* The copy is f32 and contiguous, whatever x is, and stays in the nearest cache for all panels. */
INLINE void copy_rows(const Product *p, uint first_row, uint first, uint depth, Activations *x)
{
    for (uint i = 0; i < UNROLL; i++) {
        global const uchar *row = x_row(p, first_row + i);
        for (uint quad = 0; quad < depth / 4; quad++)
            x->quads[i][quad] = x_quad(p, row, first + 4 * quad, true);
        if (depth % 4)
            x->quads[i][depth / 4] = x_quad(p, row, first + depth / 4 * 4, false);
    }
}

INLINE void multiply(const Activations *x, const Panel *panel, uint depth, bool opening,
                     Patch *patch)
{
    Sums sums[UNROLL][2];
    UNROLLED (uint i = 0; i < UNROLL; i++)
        UNROLLED (uint strip = 0; strip < 2; strip++)
            sums[i][strip] = opening ? (Sums)0 : patch->strips[i][strip];
    UNROLL_BY(4)
    for (size_t l = 0; l < depth; l++)
        UNROLLED (uint i = 0; i < UNROLL; i++)
            UNROLLED (uint strip = 0; strip < 2; strip++)
                sums[i][strip] += to_sums(panel->strips[l][strip]) * (Sum)x->at[i][l];
    UNROLLED (uint i = 0; i < UNROLL; i++)
        UNROLLED (uint strip = 0; strip < 2; strip++)
            patch->strips[i][strip] = sums[i][strip];
}

INLINE void compute(const Product *p, local Shared *shared)
{
    uint rows = min((uint)M_EACH, sub_sat(p->m, p->tile_row));
    uint columns = min((uint)N_EACH, p->n - p->tile_column);
    uint panel_count = DIV_UP(columns, 16);
    Panel panels[PANELS];
    Patch patches[DIV_UP(M_EACH, UNROLL)][PANELS];
    Activations x;

    for (uint first = 0; first < p->k; first += DEPTH) {
        uint depth = min((uint)DEPTH, p->k - first);
        for (uint strip = 0; strip < 2 * panel_count; strip++)
            pack_strip(p, p->tile_column + 8 * strip, first, depth, &panels[strip / 2], strip % 2);
        for (uint i = 0; i < rows; i += UNROLL) {
            copy_rows(p, p->tile_row + i, first, depth, &x);
            for (uint panel = 0; panel < panel_count; panel++)
                multiply(&x, &panels[panel], depth, first == 0, &patches[i / UNROLL][panel]);
        }
    }
    for (uint i = 0; i < rows; i++)
        for (uint j = 0; j < columns; j++)
            store_output(p, i, j, patches[i / UNROLL][j / 16].at[i % UNROLL][j % 16]);
}

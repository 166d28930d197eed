/* Matvec and small batches on a CPU. One work-item streams N_EACH rows of w through the vector
 * unit, UNROLL rows at a time, with no barrier and no local memory. Weights leave their words in
 * planes, so x is first put in the same order, DEPTH values at a time; all the rows share that
 * cost. If it ROUNDS, x becomes bytes instead, for dot products with the quants. */

typedef uchar Shared;

INLINE float add_up(float8 sums)
{
    float4 four = sums.lo + sums.hi;
    return four.x + four.z + (four.y + four.w);
}

#if ROUNDS

/* The x that goes with one slice. Each word has a copy of its run's scale. */
typedef struct {
    uint8 bytes;
    float8 scale;
    int8 sums; /* of each word, in the form that the format needs */
} Arranged;

#define SUMS_UNIT 1.0f

INLINE void arrange_slice(const Product *p, XRow row, uint first, bool whole, Arranged *x)
{
    float16 low = x_run(p, row, first, true), high = x_run(p, row, first + RUN, true);
    Scaling lower = byte_scaling_for(largest_bits(low)),
            upper = byte_scaling_for(largest_bits(high));
    x->bytes = (uint8)(bytes_from(as_uint16(low * lower.up + ROUNDER)),
                       bytes_from(as_uint16(high * upper.up + ROUNDER)));
    x->scale = for_each_word((float2)(lower.down, upper.down));
    int8 sums = dot_words(EACH_BYTE(1), x->bytes, 0, true);
    x->sums = HAS_MINIMUM ? as_int8(convert_float8(sums) * x->scale) : -DOT_ZERO * sums;
}

INLINE float8 scaled_dots(Slice slice, const Arranged *x)
{
    int8 dots = dot_words(dot_operand(slice), x->bytes, HAS_MINIMUM || !DOT_ZERO ? 0 : x->sums,
                          QUANT_ZERO < 128);
    return convert_float8(dots) * x->scale;
}

INLINE float8 add_slice(float8 sums, Slice slice, const Arranged *x)
{
    float8 scaled = scaled_dots(slice, x);
    if (!HAS_MINIMUM)
        return sums + scaled * for_each_word(slice.scale);
    /* The next slice then waits for one addition, not for two. */
    float8 minimums = for_each_word(dot_minimum(slice)) * as_float8(x->sums);
    return sums + (scaled * for_each_word(slice.scale) - minimums);
}

#else

typedef struct {
    float8 planes[PER_WORD];
} Arranged;

#define SUMS_UNIT (1 / RAISED)

INLINE void arrange_slice(const Product *p, XRow row, uint first, bool whole, Arranged *arranged)
{
    float8 *planes = arranged->planes;
    float8 x[PER_WORD];
    UNROLLED (uint i = 0; i < PER_WORD; i++)
        x[i] = (float8)(x_quad(p, row, first + 8 * i, whole),
                        x_quad(p, row, first + 8 * i + 4, whole));
#if PER_WORD == 4
    float16 low = (float16)(x[0], x[1]), high = (float16)(x[2], x[3]);
    planes[0] = (float8)(low.s048c, high.s048c);
    planes[1] = (float8)(low.s159d, high.s159d);
    planes[2] = (float8)(low.s26ae, high.s26ae);
    planes[3] = (float8)(low.s37bf, high.s37bf);
#elif PER_WORD == 2
    planes[0] = (float8)(x[0].even, x[1].even);
    planes[1] = (float8)(x[0].odd, x[1].odd);
#else
    planes[0] = x[0];
#endif
}

INLINE float8 add_slice(float8 sums, Slice slice, const Arranged *x)
{
    return add_plane_dots(sums, slice, x->planes);
}

#endif

typedef struct {
    Arranged rows[M_EACH];
} Activations;

INLINE void arrange(const Product *p, uint first, uint depth, Activations *x)
{
    for (uint i = 0; i < M_EACH; i++) {
        XRow row = x_row(p, p->tile_row + i);
        uint s = 0;
        for (; s < depth / SLICE; s++)
            arrange_slice(p, row, first + s * SLICE, true, &x[s].rows[i]);
        if (!QUANTIZED && depth % SLICE)
            arrange_slice(p, row, first + s * SLICE, false, &x[s].rows[i]);
    }
}

INLINE void add_slices(const Product *p, const Row *rows, uint first, bool whole,
                       const Activations *x, float8 *sums)
{
    UNROLLED (uint j = 0; j < UNROLL; j++) {
        Slice slice = unpack(w_slice(p, rows[j], first, whole), p->book);
        UNROLLED (uint i = 0; i < M_EACH; i++)
            sums[j * M_EACH + i] = add_slice(sums[j * M_EACH + i], slice, &x->rows[i]);
    }
}

/* A step is whole blocks and whole words. Unrolled, its slices share their block's scales, and
 * every shift and offset in it is a constant. */
#define STEP_DEPTH                                                                                 \
    (QUANTIZED ? BLOCK_VALUES * 4 / LESSER(4, CLN_BLOCK_ALIGNMENT(BLOCK_BYTES)) : 2 * SLICE)

#if ROUNDS && HAS_HEAD

/* A block's minimums are taken off at once, so its first slice gets the sums of all eight. */
INLINE void arrange_steps(uint depth, Activations *x)
{
    for (Activations *block = x; block < x + depth / SLICE; block += 8)
        for (uint i = 0; i < M_EACH; i++) {
            float sums[8];
            for (uint s = 0; s < 8; s++)
                sums[s] = add_up(as_float8(block[s].rows[i].sums));
            block->rows[i].sums = as_int8(vload8(0, sums));
        }
}

/* The scales go through memory, since a load spreads one over a vector for nothing. */
INLINE void add_step(const Product *p, const Row *rows, const Activations *x, float8 *sums)
{
    volatile union {
        float8 all;
        float at[8];
    } scales[UNROLL];
    UNROLLED (uint j = 0; j < UNROLL; j++) {
        float16 factors = all_factors_of(w_slice(p, rows[j], 0, true).packed.head);
        scales[j].all = factors.lo;
        UNROLLED (uint i = 0; i < M_EACH; i++)
            sums[j * M_EACH + i] -= factors.hi * as_float8(x->rows[i].sums);
    }
    UNROLLED (uint s = 0; s < 8; s++)
        UNROLLED (uint j = 0; j < UNROLL; j++) {
            Slice slice = unpack(w_slice(p, rows[j], s * SLICE, true), p->book);
            float scale = scales[j].at[s];
            UNROLLED (uint i = 0; i < M_EACH; i++)
                sums[j * M_EACH + i] += scaled_dots(slice, &x[s].rows[i]) * scale;
        }
}

#else

INLINE void arrange_steps(uint depth, Activations *x)
{
}

INLINE void add_step(const Product *p, const Row *rows, const Activations *x, float8 *sums)
{
    UNROLLED (uint s = 0; s < STEP_DEPTH / SLICE; s++)
        add_slices(p, rows, s * SLICE, true, &x[s], sums);
}

#endif

INLINE void add_rows(const Product *p, uint first_row, uint apart, uint first, uint depth,
                     const Activations *x, float *totals)
{
    Row rows[UNROLL], at[UNROLL];
    float8 sums[UNROLL * M_EACH];
    UNROLLED (uint j = 0; j < UNROLL; j++) {
        rows[j] = w_row(p, p->tile_column + first_row + j * apart);
        at[j] = w_advance(p, rows[j], first / STEP_DEPTH * STEP_DEPTH);
        UNROLLED (uint i = 0; i < M_EACH; i++)
            sums[j * M_EACH + i] = 0.0f;
    }

    for (size_t step = 0; step < depth / STEP_DEPTH; step++) {
        add_step(p, at, &x[step * (STEP_DEPTH / SLICE)], sums);
        UNROLLED (uint j = 0; j < UNROLL; j++)
            at[j] = w_advance(p, at[j], STEP_DEPTH);
    }
    if (STEP_DEPTH > BLOCK_VALUES)
        for (uint l = depth / STEP_DEPTH * STEP_DEPTH; l < depth; l += SLICE)
            add_slices(p, rows, first + l, QUANTIZED, &x[l / SLICE], sums);

    UNROLLED (uint j = 0; j < UNROLL; j++)
        UNROLLED (uint i = 0; i < M_EACH; i++)
            totals[(first_row + j * apart) * M_EACH + i] +=
                add_up(sums[j * M_EACH + i]) * SUMS_UNIT;
}

INLINE void compute(const Product *p, local Shared *shared)
{
    uint row_count = min((uint)N_EACH, p->n - p->tile_column);
    /* Rows read together lie far apart, so that each is followed by the next in memory. */
    uint apart = DIV_UP(row_count, UNROLL);
    float totals[N_EACH * M_EACH] = {0.0f};
    Activations x[DEPTH / SLICE];
    for (uint first = 0; first < p->k; first += DEPTH) {
        uint depth = min((uint)DEPTH, p->k - first);
        arrange(p, first, depth, x);
        arrange_steps(depth, x);
        for (uint j = 0; j < apart; j++)
            add_rows(p, j, apart, first, depth, x, totals);
    }
    for (uint i = 0; i < M_EACH; i++)
        for (uint j = 0; j < row_count; j++)
            store_output(p, i, j, totals[j * M_EACH + i]);
}

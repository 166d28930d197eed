/* Attention for a prompt, which is bound by arithmetic. A band of queries meets the cells TILE at a
 * time, in two small matrix products: queries by keys, then weights by values.
 *
 * The lanes are M_LANES rows of N_LANES. Each keeps M_EACH queries side by side in its vectors,
 * against four cells in the first product and four values of every TILE in the second. Both
 * operands pass through local memory, keys DEPTH at a time. Tiles that the mask hides from the
 * whole band are never visited. */

#define VALUE_TURNS DIV_UP(VALUE_WIDTH, TILE)
#define EIGHTS (DEPTH / 8)

typedef JOIN(float, M_EACH) Queries; /* a value for each of a lane's */
#define OF_QUERY(queries, i) JOIN(PICK_, M_EACH)(queries, i)

/* A line of vectors for each l. Lanes that stage parts of one row are skewed to other banks. */
#define SKEW 2
#define LINE_AT(l, lanes) ((l) * (lanes) + (l) / 8 * SKEW)

typedef struct {
    union {
        struct {
            float4 keys[LINE_AT(DEPTH, N_LANES)];
            Queries queries[LINE_AT(DEPTH, M_LANES)];
        } first;
        Queries exchange[LANES];
        float4 values[TILE * N_LANES];
    } staged;
    Queries weights[TILE * M_LANES];
    Errand errands[BAND];
    Sights sights;
    uint has_met_nan; /* or an infinity, among the values */
} Shared;

STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) <= LOCAL_BYTES);

typedef struct {
    uint row, column;
    Queries highest, sum;
    Queries values[VALUE_TURNS][4];
} Lane;

/* ---- The two products ------------------------------------------------------------------------ */

INLINE void add_outer_product(Queries *sums, Queries of_queries, float4 others)
{
    UNROLLED (uint i = 0; i < 4; i++)
        sums[i] += of_queries * PICK_4(others, i);
}

/* A weight of 0 hides even a NaN. */
INLINE void add_visible_product(Queries *sums, Queries weights, float4 values)
{
    UNROLLED (uint i = 0; i < 4; i++)
        sums[i] += weights * (weights != 0.0f ? PICK_4(values, i) : (Queries)0.0f);
}

INLINE void stage_crosswise(local float *column, uint pitch, float8 values)
{
    UNROLLED (uint i = 0; i < 8; i++)
        column[i * pitch] = PICK_8(values, i);
}

/* Cells past the end repeat the last, and get a weight of 0. Queries are zeros past theirs. */
INLINE void stage_keys(global const uchar *q, global const uchar *k, const cln_attention *is,
                       const Share *share, uint first_cell, uint first, local Shared *shared)
{
    const uint own = get_local_id(0) % EIGHTS * 8, at = min(first + own, KEY_WIDTH - 8u);
    local float *keys = (local float *)&shared->staged.first.keys[LINE_AT(own, N_LANES)],
                *queries = (local float *)&shared->staged.first.queries[LINE_AT(own, M_LANES)];
    UNROLLED (uint before = 0; before < TILE; before += LANES / EIGHTS) {
        uint index = before + get_local_id(0) / EIGHTS;
        size_t row = share->k + min(first_cell + index, share->end - 1) * is->k.stride[1];
        if (TILE % (LANES / EIGHTS) == 0 || index < TILE)
            stage_crosswise(keys + index, TILE, key_unpack_eight(key_fetch_eight(k, row, at), at));
    }
    UNROLLED (uint before = 0; before < BAND; before += LANES / EIGHTS) {
        uint index = before + get_local_id(0) / EIGHTS;
        if (BAND % (LANES / EIGHTS) == 0 || index < BAND) {
            float8 query = eight_at(q + (widen(is->q.offset) + shared->errands[index].q_row), at);
            stage_crosswise(queries + index, BAND,
                            KEY_WIDTH % DEPTH == 0 || first + own < KEY_WIDTH ? query : 0.0f);
        }
    }
}

INLINE void multiply_keys(global const uchar *q, global const uchar *k, const cln_attention *is,
                          const Share *share, const Lane *lane, uint first_cell,
                          local Shared *shared, Queries *products)
{
    UNROLLED (uint c = 0; c < 4; c++)
        products[c] = 0.0f;
    UNROLL_BY(1)
    for (uint first = 0; first < KEY_WIDTH; first += DEPTH) {
        stage_keys(q, k, is, share, first_cell, first, shared);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(1)
        for (uint line = 0; line < DEPTH; line += UNROLL) {
            local const Queries *queries =
                &shared->staged.first.queries[LINE_AT(line, M_LANES) + lane->row];
            local const float4 *keys =
                &shared->staged.first.keys[LINE_AT(line, N_LANES) + lane->column];
            UNROLLED (uint l = 0; l < UNROLL; l++)
                add_outer_product(products, queries[LINE_AT(l, M_LANES)],
                                  keys[LINE_AT(l, N_LANES)]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Turns products into weights, which it leaves in local memory. */
INLINE void weigh(global const uchar *mask, const cln_attention *is, const Share *share, Lane *lane,
                  uint first_cell, Queries *scores, local Shared *shared)
{
    Queries highest = lane->highest;
    local const Errand *errands = &shared->errands[M_EACH * lane->row];
    UNROLLED (uint c = 0; c < 4; c++) {
        uint cell = first_cell + 4 * lane->column + c;
#define SCORE(i)                                                                                   \
    score_of(is, OF_QUERY(scores[c], i), errands[i].slope,                                         \
             mask_at(is, share, mask_for(mask, is, errands + i), cell))
        scores[c] = (Queries)(JOIN(LIST_, M_EACH)(SCORE));
        highest = fmax(highest, scores[c]);
    }
    shared->staged.exchange[get_local_id(0)] = highest;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_BY(UNROLL)
    for (uint column = 0; column < N_LANES; column++)
        highest = fmax(highest, shared->staged.exchange[column * M_LANES + lane->row]);

#define FACTOR(i) weight_of(OF_QUERY(lane->highest, i), OF_QUERY(highest, i))
#define WEIGHT(i) weight_of(OF_QUERY(scores[c], i), OF_QUERY(highest, i))
    Queries factor = (Queries)(JOIN(LIST_, M_EACH)(FACTOR));
    lane->highest = highest;
    lane->sum *= factor;
    UNROLLED (uint c = 0; c < 4; c++) {
        Queries weights = (Queries)(JOIN(LIST_, M_EACH)(WEIGHT));
        lane->sum += shared->weights[(4 * lane->column + c) * M_LANES + lane->row] = weights;
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane->values[turn][c] *= factor;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

#define VALUE_EIGHTS (TILE * TILE / 8)

INLINE void stage_values(global const uchar *v, const cln_attention *is, const Share *share,
                         uint first_cell, uint turn, local Shared *shared)
{
    uint first = min(turn * TILE + (uint)get_local_id(0) % (TILE / 8) * 8, VALUE_WIDTH - 8u);
    UNROLL_BY(UNROLL)
    for (uint eight = get_local_id(0) % LANES; eight < VALUE_EIGHTS; eight += LANES) {
        size_t row =
            share->v + min(first_cell + eight / (TILE / 8), share->end - 1) * is->v.stride[1];
        float8 values = value_unpack_eight(value_fetch_eight(v, row, first), first);
        shared->staged.values[2 * eight] = values.lo;
        shared->staged.values[2 * eight + 1] = values.hi;
        if (!are_finite(values.lo + values.hi))
            atomic_or(&shared->has_met_nan, 1);
    }
}

INLINE void multiply_values(const Lane *lane, Queries *sums, local const Shared *shared)
{
    local const Queries *weights = &shared->weights[lane->row];
    local const float4 *values = &shared->staged.values[lane->column];
    const uint plain_cells = shared->has_met_nan ? 0 : TILE;
    UNROLL_BY(1)
    for (uint first = 0; first < plain_cells; first += UNROLL)
        UNROLLED (uint c = 0; c < UNROLL; c++)
            add_outer_product(sums, (weights + first * M_LANES)[c * M_LANES],
                              (values + first * N_LANES)[c * N_LANES]);
    UNROLL_BY(1)
    for (uint cell = plain_cells; cell < TILE; cell++)
        add_visible_product(sums, weights[cell * M_LANES], values[cell * N_LANES]);
}

INLINE void store_band(global uchar *out, global const uchar *sinks, const cln_attention *is,
                       const Lane *lane, local Shared *shared)
{
    shared->staged.exchange[get_local_id(0)] = lane->sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    Queries sum = 0.0f;
    UNROLL_BY(UNROLL)
    for (uint column = 0; column < N_LANES; column++)
        sum += shared->staged.exchange[column * M_LANES + lane->row];
    UNROLLED (uint i = 0; i < M_EACH; i++) {
        local const Errand *errand = &shared->errands[M_EACH * lane->row + i];
        if (errand->result != NO_RESULT) {
            Result result =
                open_result(out, sinks, is, errand->result, errand->head,
                            OF_QUERY(lane->highest, i), OF_QUERY(sum, i), lane->column == 0);
            UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
                if (turn * TILE + 4 * lane->column < VALUE_WIDTH)
                    UNROLLED (uint c = 0; c < 4; c++)
                        (result.values + 4 * lane->column)[turn * TILE + c] =
                            OF_QUERY(lane->values[turn][c], i) * result.factor;
        }
    }
}

KERNEL attend_tiled(global const uchar *restrict q, global const uchar *restrict k,
                    global const uchar *restrict v, global const uchar *restrict mask,
                    global const uchar *restrict sinks, global uchar *restrict out,
                    const cln_attention is)
{
    local Shared shared;
    const Share share = share_of(&is);
    Lane lane;
    lane.row = get_local_id(0) % M_LANES;
    lane.column = get_local_id(0) / M_LANES;
    lane.highest = LOWEST_SCORE;
    lane.sum = 0.0f;
    UNROLLED (uint i = 0; i < 4; i++)
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane.values[turn][i] = 0.0f;

    if (get_local_id(0) == 0)
        shared.has_met_nan = false;
    for (uint i = get_local_id(0); i < BAND; i += LANES)
        note_errand(&is, &share, query_of(&is, &share, i), share.band * BAND + i < query_count(&is),
                    &shared.errands[i]);
    find_tiles(mask, &is, &share, &shared.sights);
    UNROLL_BY(1)
    for (uint first_cell = next_tile(&share, &shared.sights, share.begin); first_cell < share.end;
         first_cell = next_tile(&share, &shared.sights, first_cell + TILE)) {
        Queries products[4];
        multiply_keys(q, k, &is, &share, &lane, first_cell, &shared, products);
        weigh(mask, &is, &share, &lane, first_cell, products, &shared);
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++) {
            stage_values(v, &is, &share, first_cell, turn, &shared);
            barrier(CLK_LOCAL_MEM_FENCE);
            multiply_values(&lane, lane.values[turn], &shared);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    store_band(out, sinks, &is, &lane, &shared);
}

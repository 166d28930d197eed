/* Attention for a prompt, which is bound by arithmetic. A band is TILE queries, and meets the cells
 * TILE at a time, in two small matrix products: queries by keys, then weights by values.
 *
 * The lanes form a square. Each keeps four queries side by side in its vectors, against four cells
 * in the first product and four values of every TILE in the second. Both operands pass through
 * local memory. Tiles that the mask hides from the whole band are never visited. */

#define SIDE M_LANES
#define STAGE_DEPTH (2 * SIDE) /* of keys, staged at once: eight values for each lane */
#define VALUE_TURNS DIV_UP(VALUE_WIDTH, TILE)

/* A line of four-floats for each l. Lanes that stage parts of one row are skewed to other banks. */
#define SKEW 2
#define LINE_AT(l) ((l)*SIDE + (l) / 8 * SKEW)

typedef struct {
    float4 staged[2 * LINE_AT(STAGE_DEPTH)]; /* queries and keys; or values */
    float4 weights[TILE * SIDE];
    float4 exchange[LANES];
    uint seen[CLN_SEEN_BITS / 32];
    uint has_met_nan; /* or an infinity, among the values */
} Shared;

STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) <= LOCAL_BYTES);

typedef struct {
    uint row, column; /* in the square */
    float4 highest, sum;
    float4 values[VALUE_TURNS][4];
} Lane;

/* ---- The two products ------------------------------------------------------------------------ */

INLINE void add_outer_product(float4 *sums, float4 of_queries, float4 others)
{
    UNROLLED (uint i = 0; i < 4; i++)
        sums[i] += of_queries * PICK_4(others, i);
}

/* A weight of 0 hides even a NaN. */
INLINE void add_visible_product(float4 *sums, float4 weights, float4 values)
{
    UNROLLED (uint i = 0; i < 4; i++)
        sums[i] += weights * (weights != 0.0f ? PICK_4(values, i) : (float4)0.0f);
}

INLINE void stage_crosswise(local float4 *lines, uint index, uint first, float8 values)
{
    UNROLLED (uint i = 0; i < 8; i++)
        ((local float *)(lines + LINE_AT(first) + i * SIDE))[index] = PICK_8(values, i);
}

/* Cells past the end repeat the last, and get a weight of 0. The next loads start before a barrier,
 * where no compiler can put them off. */
INLINE void multiply_keys(global const uchar *q, global const uchar *k, const cln_attention *is,
                          const Share *share, const Lane *lane, uint first_cell,
                          local Shared *shared, float4 *products)
{
    uint index = get_local_id(0) / (STAGE_DEPTH / 8), own = get_local_id(0) % (STAGE_DEPTH / 8) * 8;
    Query query = query_of(is, share, index);
    size_t key_row = share->k + min(first_cell + index, share->end - 1) * is->k.stride[1];
    local float4 *queries = shared->staged, *keys = shared->staged + LINE_AT(STAGE_DEPTH);
    uint at = min(own, KEY_WIDTH - 8u);
    float8 next_query = load_query(q, is, query, at);
    key_Fetched next_key = key_fetch_eight(k, key_row, at);
    UNROLL_BY(1)
    for (uint first = 0; first < KEY_WIDTH; first += STAGE_DEPTH) {
        stage_crosswise(queries, index, own,
                        KEY_WIDTH % STAGE_DEPTH == 0 || first + own < KEY_WIDTH ? next_query
                                                                                : 0.0f);
        stage_crosswise(keys, index, own, key_unpack_eight(next_key, at));
        at = min(first + STAGE_DEPTH + own, KEY_WIDTH - 8u);
        next_query = load_query(q, is, query, at);
        next_key = key_fetch_eight(k, key_row, at);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(UNROLL)
        for (uint l = 0; l < STAGE_DEPTH; l++)
            add_outer_product(products, queries[LINE_AT(l) + lane->row],
                              keys[LINE_AT(l) + lane->column]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Turns products into weights, which it leaves in local memory. */
INLINE void weigh(global const uchar *mask, const cln_attention *is, const Share *share, Lane *lane,
                  uint first_cell, const float4 *products, local Shared *shared)
{
    float4 scores[4], highest = lane->highest;
    local float *weights = (local float *)&shared->weights[4 * lane->column * SIDE + lane->row];
    UNROLLED (uint c = 0; c < 4; c++)
        *(local float4 *)(weights + c * 4 * SIDE) = products[c];
    UNROLL_BY(UNROLL / 2)
    for (uint i = 0; i < 4; i++) {
        Query query = query_of(is, share, 4 * lane->row + i);
        UNROLLED (uint c = 0; c < 4; c++)
            weights[c * 4 * SIDE + i] = score_of(
                is, weights[c * 4 * SIDE + i], slope_of(is->slopes, query.head),
                mask_at(is, share, mask_of(mask, is, query), first_cell + 4 * lane->column + c));
    }
    UNROLLED (uint c = 0; c < 4; c++)
        highest = fmax(highest, scores[c] = *(local float4 *)(weights + c * 4 * SIDE));
    shared->exchange[get_local_id(0)] = highest;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_BY(UNROLL)
    for (uint column = 0; column < SIDE; column++)
        highest = fmax(highest, shared->exchange[column * SIDE + lane->row]);

    float4 factor = exp2(lane->highest - highest);
    lane->highest = highest;
    lane->sum *= factor;
    UNROLLED (uint c = 0; c < 4; c++) {
        lane->sum += *(local float4 *)(weights + c * 4 * SIDE) = exp2(scores[c] - highest);
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane->values[turn][c] *= factor;
    }
}

/* A turn has two eights of values for each lane: the same ones, of cells half a tile apart. */
typedef struct {
    value_Fetched eights[2];
    uint first;
} Values;

INLINE void fetch_values(global const uchar *v, const cln_attention *is, const Share *share,
                         uint first_cell, uint turn, Values *next)
{
    next->first = min(turn * TILE + (uint)get_local_id(0) % (TILE / 8) * 8, VALUE_WIDTH - 8u);
    UNROLLED (uint i = 0; i < 2; i++) {
        uint cell =
            min(first_cell + i * TILE / 2 + (uint)get_local_id(0) / (TILE / 8), share->end - 1);
        next->eights[i] = value_fetch_eight(v, share->v + cell * is->v.stride[1], next->first);
    }
}

INLINE void multiply_values(global const uchar *v, const cln_attention *is, const Share *share,
                            Lane *lane, uint first_cell, Values *next, local Shared *shared)
{
    UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++) {
        UNROLLED (uint i = 0; i < 2; i++) {
            float8 values = value_unpack_eight(next->eights[i], next->first);
            shared->staged[2 * (i * LANES + get_local_id(0))] = values.lo;
            shared->staged[2 * (i * LANES + get_local_id(0)) + 1] = values.hi;
            if (!are_finite(values.lo + values.hi))
                atomic_or(&shared->has_met_nan, 1);
        }
        if (turn + 1 < VALUE_TURNS)
            fetch_values(v, is, share, first_cell, turn + 1, next);
        barrier(CLK_LOCAL_MEM_FENCE);
        local const float4 *weights = &shared->weights[lane->row],
                           *values = &shared->staged[lane->column];
        if (shared->has_met_nan) {
            UNROLL_BY(1)
            for (uint cell = 0; cell < TILE; cell++)
                add_visible_product(lane->values[turn], weights[cell * SIDE], values[cell * SIDE]);
        } else {
            UNROLL_BY(UNROLL)
            for (uint cell = 0; cell < TILE; cell++)
                add_outer_product(lane->values[turn], weights[cell * SIDE], values[cell * SIDE]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

INLINE void store_band(global uchar *out, global const uchar *sinks, const cln_attention *is,
                       const Share *share, const Lane *lane, local Shared *shared)
{
    shared->exchange[get_local_id(0)] = lane->sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 sum = 0.0f;
    UNROLL_BY(UNROLL)
    for (uint column = 0; column < SIDE; column++)
        sum += shared->exchange[column * SIDE + lane->row];
    UNROLLED (uint i = 0; i < 4; i++) {
        if (share->band * TILE + 4 * lane->row + i < query_count(is)) {
            Result result =
                open_result(out, sinks, is, query_of(is, share, 4 * lane->row + i), share->split,
                            PICK_4(lane->highest, i), PICK_4(sum, i), lane->column == 0);
            UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
                if (turn * TILE + 4 * lane->column < VALUE_WIDTH)
                    UNROLLED (uint c = 0; c < 4; c++)
                        result.values[turn * TILE + 4 * lane->column + c] =
                            PICK_4(lane->values[turn][c], i) * result.factor;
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
    lane.row = get_local_id(0) % SIDE;
    lane.column = get_local_id(0) / SIDE;
    lane.highest = LOWEST_SCORE;
    lane.sum = 0.0f;
    UNROLLED (uint i = 0; i < 4; i++) {
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane.values[turn][i] = 0.0f;
    }

    if (get_local_id(0) == 0)
        shared.has_met_nan = false;
    find_tiles(mask, &is, &share, shared.seen);
    UNROLL_BY(1)
    for (uint first_cell = next_tile(&share, shared.seen, share.begin); first_cell < share.end;
         first_cell = next_tile(&share, shared.seen, first_cell + TILE)) {
        float4 products[4] = {0.0f, 0.0f, 0.0f, 0.0f};
        Values next;
        multiply_keys(q, k, &is, &share, &lane, first_cell, &shared, products);
        fetch_values(v, &is, &share, first_cell, 0, &next);
        weigh(mask, &is, &share, &lane, first_cell, products, &shared);
        multiply_values(v, &is, &share, &lane, first_cell, &next, &shared);
    }
    store_band(out, sinks, &is, &share, &lane, &shared);
}

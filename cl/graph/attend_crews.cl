/* Attention by the tile primitive. A crew takes 16 queries against 16 cells at a time, in two small
 * products: queries by keys, then weights by values. Every operand goes straight from memory into
 * the lanes that need it, and the first product leaves each weight where the second wants it.
 *
 * For a prompt, a work-group's crews share out a band's queries. For a few tokens they share out
 * the cells, each with a softmax of its own, and merge at the end.
 *
 * Tiles overflow where f32 would not, and let a hidden NaN through its weight of 0. A work-group
 * that has met either does its share again, plainly. */

#define KEY_TURNS DIV_UP(KEY_WIDTH, 32)
#define VALUE_TURNS DIV_UP(VALUE_WIDTH, 64)
#define CREWS (LANES / CREW)
#define CELL_CREWS (K_LANES / CREW)
#define LARGEST_F16 65504.0f

typedef struct {
    float values[CREWS][8][64 + 1]; /* of eight queries, in one turn */
    float highest[CREWS][8], sums[CREWS][8][4];
    uint seen[CLN_SEEN_BITS / 32];
    uint is_spoilt;
    Exchange exchange;
} Shared;

STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) <= LOCAL_BYTES);

/* A lane has two queries, eight apart. Of each turn of their sums it has 16 neighbouring values. */
typedef struct {
    uint row, position; /* in the crew */
    global const half *masks[2];
    float2 slopes, highest, sum;
    bool overflows;
    uint4 q[2][KEY_TURNS];
    float4 values[VALUE_TURNS][8];
} Lane;

/* A lane's scores are for four neighbouring cells, and it loads the values of the same four. */
typedef struct {
    key_Fetched k[2][KEY_TURNS];
    value_Fetched v[4][VALUE_TURNS];
    float masked[2][4];
} Cells;

/* Past a row's end, a lane reads its last eight again. Queries are zeros there. */
INLINE uint key_first(const Lane *lane, uint turn)
{
    uint first = turn * 32 + lane->position * 8;
    return KEY_WIDTH % 32 ? min(first, KEY_WIDTH - 8u) : first;
}

INLINE uint value_first(const Lane *lane, uint turn)
{
    uint first = turn * 64 + lane->row * 8;
    return VALUE_WIDTH % 64 ? min(first, VALUE_WIDTH - 8u) : first;
}

INLINE void take_query(global const uchar *q, global const uchar *mask, const cln_attention *is,
                       Query query, uint which, Lane *lane)
{
    lane->masks[which] = mask_of(mask, is, query);
    UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++) {
        lane->q[which][turn] = 0;
        if (is->ratio && turn * 32 + lane->position * 8 < KEY_WIDTH) {
            float8 values = load_query(q, is, query, key_first(lane, turn));
            lane->q[which][turn] = pack_eight(values);
            lane->overflows |= any(fabs(values) > LARGEST_F16);
        }
    }
}

/* Cells past the end repeat the last, and get a weight of 0. */
INLINE void fetch_cells(global const uchar *k, global const uchar *v, const cln_attention *is,
                        const Share *share, const Lane *lane, uint first, Cells *cells)
{
    UNROLLED (uint pair = 0; pair < 2; pair++) {
        uint cell = min(first + lane->row / 2 * 4 + 2 * pair + lane->row % 2, share->end - 1);
        UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++)
            cells->k[pair][turn] =
                key_fetch_eight(k, share->k + cell * is->k.stride[1], key_first(lane, turn));
    }
    UNROLLED (uint c = 0; c < 4; c++) {
        uint cell = first + 4 * lane->position + c;
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            cells->v[c][turn] = value_fetch_eight(
                v, share->v + min(cell, share->end - 1) * is->v.stride[1], value_first(lane, turn));
        UNROLLED (uint which = 0; which < 2; which++)
            cells->masked[which][c] = mask_at(is, share, lane->masks[which], cell);
    }
}

INLINE void multiply_keys(const Lane *lane, const Cells *cells, float4 *products,
                          local Exchange *exchange)
{
    TILE_LOOP (uint at = 0; at < 4 * KEY_TURNS; at++) {
        uint pair = at % 2, turn = at / 4;
        uint4 key = key_pairs_of_eight(cells->k[pair][turn], key_first(lane, turn));
        uint4 upper = lane->q[0][turn], lower = lane->q[1][turn];
        products[pair] = multiply_tiles(at & 2 ? (uint4)(upper.z, lower.z, upper.w, lower.w)
                                               : (uint4)(upper.x, lower.x, upper.y, lower.y),
                                        at & 2 ? key.hi : key.lo, products[pair], exchange);
    }
}

/* Returns the weights, as the first operand of a product. */
INLINE uint4 weigh(const cln_attention *is, Lane *lane, const Cells *cells, const float4 *products,
                   local Exchange *exchange)
{
    float2 scores[4], highest = lane->highest;
    UNROLLED (uint c = 0; c < 4; c++) {
        float4 own = products[c / 2];
        scores[c] = (float2)(score_of(is, PICK_2(own.lo, c), lane->slopes.x, cells->masked[0][c]),
                             score_of(is, PICK_2(own.hi, c), lane->slopes.y, cells->masked[1][c]));
        highest = fmax(highest, scores[c]);
    }
    TILE_LOOP (uint distance = 1; distance < 4; distance *= 2) {
        highest.x = fmax(highest.x, from_neighbour(highest.x, distance, exchange));
        highest.y = fmax(highest.y, from_neighbour(highest.y, distance, exchange));
    }
    float2 factor = native_exp2(lane->highest - highest);
    lane->highest = highest;
    lane->sum *= factor;
    UNROLLED (uint c = 0; c < 4; c++)
        lane->sum += scores[c] = native_exp2(scores[c] - highest);
    UNROLLED (uint i = 0; i < 8 * VALUE_TURNS; i++)
        lane->values[i / 8][i % 8] *= factor.xxyy;
    return (uint4)(pack_pair(scores[0].x, scores[1].x), pack_pair(scores[0].y, scores[1].y),
                   pack_pair(scores[2].x, scores[3].x), pack_pair(scores[2].y, scores[3].y));
}

/* The i-th values of two cells' eights. */
INLINE uint across_cells(uint4 first, uint4 second, uint i)
{
    ushort2 a = as_ushort2(PICK_4(first, i / 2)), b = as_ushort2(PICK_4(second, i / 2));
    return as_uint((ushort2)(PICK_2(a, i), PICK_2(b, i)));
}

INLINE void multiply_values(Lane *lane, const Cells *cells, uint4 weights, local Exchange *exchange)
{
    TILE_LOOP (uint turn = 0; turn < VALUE_TURNS; turn++) {
        uint4 eights[4];
        UNROLLED (uint c = 0; c < 4; c++)
            eights[c] = value_pairs_of_eight(cells->v[c][turn], value_first(lane, turn));
        TILE_LOOP (uint i = 0; i < 8; i++)
            lane->values[turn][i] = multiply_tiles(weights,
                                                   (uint2)(across_cells(eights[0], eights[1], i),
                                                           across_cells(eights[2], eights[3], i)),
                                                   lane->values[turn][i], exchange);
    }
}

/* Stores the first or the second query of each lane. HELPERS lanes then take each result. */
#define HELPERS (4 * CELL_CREWS)
INLINE void store_queries(global uchar *out, global const uchar *sinks, const cln_attention *is,
                          const Share *share, const Lane *lane, uint which, local Shared *shared)
{
    uint crew = get_local_id(0) / CREW, helper = get_local_id(0) % HELPERS;
    uint row = get_local_id(0) / HELPERS % 8, first_crew = crew / CELL_CREWS * CELL_CREWS;
    uint index = crew / CELL_CREWS * 16 + which * 8 + row;
    if (lane->position == 0)
        shared->highest[crew][lane->row] = PICK_2(lane->highest, which);
    shared->sums[crew][lane->row][lane->position] = PICK_2(lane->sum, which);
    barrier(CLK_LOCAL_MEM_FENCE);

    float factors[CELL_CREWS], highest = LOWEST_SCORE, sum = 0.0f;
    UNROLLED (uint c = 0; c < CELL_CREWS; c++)
        highest = fmax(highest, factors[c] = shared->highest[first_crew + c][row]);
    UNROLLED (uint c = 0; c < CELL_CREWS; c++) {
        float4 parts = vload4(0, shared->sums[first_crew + c][row]);
        factors[c] = native_exp2(factors[c] - highest);
        sum += factors[c] * (parts.x + parts.y + parts.z + parts.w);
    }
    bool stores = share->band * BAND + index < query_count(is) && !shared->is_spoilt;
    Result result = {0, 0.0f};
    if (stores) {
        Query query = query_of(is, share, index);
        result = open_result(out, sinks, is, result_of(is, share, query), query.head, highest, sum,
                             helper == 0);
    }

    UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++) {
        UNROLLED (uint i = 0; i < 16; i++)
            shared->values[crew][lane->row][16 * lane->position + i] =
                PICK_4(lane->values[turn][i % 8], 2 * which + i / 8);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED (uint first = 0; first < 64; first += HELPERS) {
            float value = 0.0f;
            UNROLLED (uint c = 0; c < CELL_CREWS; c++)
                value += factors[c] * shared->values[first_crew + c][row][first + helper];
            if (stores && turn * 64 + first + helper < VALUE_WIDTH)
                result.values[turn * 64 + first + helper] = value * result.factor;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

INLINE bool is_sound(const Lane *lane)
{
    float4 all = lane->sum.xyxy;
    UNROLLED (uint i = 0; i < 8 * VALUE_TURNS; i++)
        all += lane->values[i / 8][i % 8];
    return !lane->overflows && are_finite(all);
}

/* In f32, for eight values of one query's result. */
INLINE void attend_plainly(global const uchar *q, global const uchar *k, global const uchar *v,
                           global const uchar *mask, global const uchar *sinks, global uchar *out,
                           const cln_attention *is, const Share *share, Query query, uint first)
{
    float highest = LOWEST_SCORE, sum = 0.0f;
    float8 values = 0.0f;
    UNROLL_BY(1)
    for (uint cell = share->begin; cell < share->end; cell++) {
        float masked = mask_at(is, share, mask_of(mask, is, query), cell);
        if (masked == -INFINITY)
            continue;
        float8 products = 0.0f;
        UNROLL_BY(1)
        for (uint at = 0; at < KEY_WIDTH; at += 8)
            products +=
                load_query(q, is, query, at) *
                key_unpack_eight(key_fetch_eight(k, share->k + cell * is->k.stride[1], at), at);
        float product = dot(products.lo + products.hi, (float4)1.0f);
        float score = score_of(is, product, slope_of(is->slopes, query.head), masked),
              earlier = highest;
        highest = fmax(highest, score);
        float factor = exp2(earlier - highest), weight = exp2(score - highest);
        sum = sum * factor + weight;
        values =
            values * factor +
            weight * value_unpack_eight(
                         value_fetch_eight(v, share->v + cell * is->v.stride[1], first), first);
    }
    Result result = open_result(out, sinks, is, result_of(is, share, query), query.head, highest,
                                sum, first == 0);
    vstore8(values * result.factor, 0, result.values + first);
}

/* Looking for hidden tiles first would cost a few tokens more than it saved. */
INLINE uint next_cells(const Share *share, local const Shared *shared, uint cell)
{
    return CELL_CREWS == 1 ? next_tile(share, shared->seen, cell) : cell;
}

KERNEL attend_crews(global const uchar *restrict q, global const uchar *restrict k,
                    global const uchar *restrict v, global const uchar *restrict mask,
                    global const uchar *restrict sinks, global uchar *restrict out,
                    const cln_attention is)
{
    local Shared shared;
    const Share share = share_of(&is);
    const uint crew = get_local_id(0) / CREW;
    Lane lane;
    lane.row = get_local_id(0) % CREW / 4;
    lane.position = get_local_id(0) % 4;
    lane.highest = LOWEST_SCORE;
    lane.sum = 0.0f;
    lane.overflows = false;
    UNROLLED (uint i = 0; i < 8 * VALUE_TURNS; i++)
        lane.values[i / 8][i % 8] = 0.0f;
    const uint index = crew / CELL_CREWS * 16 + lane.row;
    const Query upper = query_of(&is, &share, index), lower = query_of(&is, &share, index + 8);
    take_query(q, mask, &is, upper, 0, &lane);
    take_query(q, mask, &is, lower, 1, &lane);
    lane.slopes = (float2)(slope_of(is.slopes, upper.head), slope_of(is.slopes, lower.head));

    if (get_local_id(0) == 0)
        shared.is_spoilt = false;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (CELL_CREWS == 1)
        find_tiles(mask, &is, &share, shared.seen);
    UNROLL_BY(1)
    for (uint first = next_cells(&share, &shared, share.begin); first < share.end;
         first = next_cells(&share, &shared, first + TILE)) {
        Cells cells;
        float4 products[2] = {0.0f, 0.0f};
        fetch_cells(k, v, &is, &share, &lane, first + crew % CELL_CREWS * 16, &cells);
        multiply_keys(&lane, &cells, products, &shared.exchange);
        if (DECODES_KEYS)
            lane.overflows |= !are_finite(products[0] + products[1]);
        multiply_values(&lane, &cells, weigh(&is, &lane, &cells, products, &shared.exchange),
                        &shared.exchange);
    }
    if (!is_sound(&lane))
        atomic_or(&shared.is_spoilt, 1);
    store_queries(out, sinks, &is, &share, &lane, 0, &shared);
    /* Barriers are safe in a loop, and not under a condition. */
    UNROLL_BY(1)
    for (uint left = share.band * BAND + 8 < query_count(&is); left > 0; left--)
        store_queries(out, sinks, &is, &share, &lane, 1, &shared);

    const uint queries =
        shared.is_spoilt ? min(query_count(&is) - share.band * BAND, (uint)BAND) : 0;
    UNROLL_BY(1)
    for (uint first = get_local_id(0) * 8; first < queries * VALUE_WIDTH; first += LANES * 8)
        attend_plainly(q, k, v, mask, sinks, out, &is, &share,
                       query_of(&is, &share, first / VALUE_WIDTH), first % VALUE_WIDTH);
}

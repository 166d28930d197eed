/* What attention by the tile primitive always has. A crew takes 16 queries against some cells in
 * two small products: queries by keys, then weights by values. The first leaves each weight in the
 * lane that the second wants it in.
 *
 * Tiles overflow where f32 would not, and let a hidden NaN through its weight of 0. A work-group
 * that has met either does its share again, plainly. */

#define KEY_TURNS DIV_UP(KEY_WIDTH, 32)
#define VALUE_TURNS DIV_UP(VALUE_WIDTH, 64)
#define CREWS (LANES / CREW)
#define CREW_BLOCKS (CREW_CELLS / 8)
#define HAS_LOWER (BAND > 8) /* or else half of each tile is zeros, which take no registers */
#define LARGEST_F16 65504.0f

/* A lane has two queries, eight apart. Of each turn of their sums it has 16 neighbouring values. */
typedef struct {
    global const half *masks[2];
    float2 slopes, highest, sum;
    bool overflows;
    uint4 q[2][KEY_TURNS];
    float4 values[VALUE_TURNS][8];
} Queries;

INLINE uint row_in_crew(void)
{
    return get_local_id(0) % CREW / 4;
}

INLINE uint place_in_row(void)
{
    return get_local_id(0) % 4;
}

/* Past a row's end, a lane reads its last eight again. Queries are zeros there. */
INLINE uint key_first(uint turn)
{
    uint first = turn * 32 + place_in_row() * 8;
    return KEY_WIDTH % 32 ? min(first, KEY_WIDTH - 8u) : first;
}

INLINE uint value_first(uint turn)
{
    uint first = turn * 64 + row_in_crew() * 8;
    return VALUE_WIDTH % 64 ? min(first, VALUE_WIDTH - 8u) : first;
}

INLINE void take_queries(global const uchar *q, global const uchar *mask, const cln_attention *is,
                         const Share *share, uint index, Queries *queries)
{
    const Query upper = query_of(is, share, index),
                lower = HAS_LOWER ? query_of(is, share, index + 8) : upper;
    queries->masks[0] = mask_of(mask, is, upper), queries->masks[1] = mask_of(mask, is, lower);
    queries->slopes =
        (float2)(slope_of(is->slopes, upper.head), slope_of(is->slopes, lower.head)) * M_LOG2E_F;
    queries->highest = LOWEST_SCORE;
    queries->sum = 0.0f;
    queries->overflows = false;
    UNROLLED (uint i = 0; i < 8 * VALUE_TURNS; i++)
        queries->values[i / 8][i % 8] = 0.0f;
    UNROLLED (uint i = 0; i < 2 * KEY_TURNS; i++) {
        queries->q[i % 2][i / 2] = 0;
        if (is->ratio && (HAS_LOWER || i % 2 == 0) && i / 2 * 32 + place_in_row() * 8 < KEY_WIDTH) {
            float8 values = load_query(q, is, share, i % 2 ? lower : upper, key_first(i / 2));
            queries->q[i % 2][i / 2] = pack_eight(values);
            queries->overflows |= any(fabs(values) > LARGEST_F16);
        }
    }
}

/* By the first or the second half of a lane's eight values of a key. */
INLINE float4 multiply_key(const Queries *queries, uint turn, uint second, uint4 key,
                           float4 products, local Exchange *exchange)
{
    uint2 upper = PICK_2(queries->q[0][turn], second), lower = PICK_2(queries->q[1][turn], second);
    return multiply_tiles((uint4)(upper.x, lower.x, upper.y, lower.y), PICK_2(key, second),
                          products, exchange);
}

/* Four scores are two cells of the first query, and the same of the second. */
INLINE float4 capped(const cln_attention *is, float4 products)
{
    return CAPPED ? is->softcap * M_LOG2E_F * tanh(products * is->scale)
                  : products * (is->scale * M_LOG2E_F);
}

INLINE float4 masked(const Queries *queries, float4 scores, float4 mask)
{
    return mask == -INFINITY ? mask : scores + queries->slopes.xxyy * mask;
}

INLINE float4 without_lower(float4 both)
{
    return HAS_LOWER ? both : (float4)(both.lo, 0.0f, 0.0f);
}

/* Over the four lanes that share the queries. */
INLINE float2 over_row(float2 own, bool by_max, local Exchange *exchange)
{
    TILE_LOOP (uint distance = 1; distance < 4; distance *= 2) {
        own.x = combine(own.x, from_neighbour(own.x, distance, exchange), by_max);
        own.y =
            !HAS_LOWER ? own.x : combine(own.y, from_neighbour(own.y, distance, exchange), by_max);
    }
    return own;
}

/* Gives the weights of each 16 cells, as the first operand of a product. */
INLINE void weigh(Queries *queries, float4 *scores, uint4 *weights, local Exchange *exchange)
{
    float4 most = scores[0];
    UNROLLED (uint block = 1; block < CREW_BLOCKS; block++)
        most = fmax(most, scores[block]);
    float2 highest = over_row(fmax(queries->highest, fmax(most.even, most.odd)), true, exchange);
    if (any(highest > queries->highest)) {
        float2 factor = native_exp2(queries->highest - highest);
        queries->highest = highest;
        queries->sum *= factor;
        UNROLLED (uint i = 0; i < 8 * VALUE_TURNS; i++)
            queries->values[i / 8][i % 8] =
                without_lower(queries->values[i / 8][i % 8] * factor.xxyy);
    }
    UNROLLED (uint i = 0; i < CREW_BLOCKS / 2; i++) {
        float4 first = native_exp2(scores[2 * i] - highest.xxyy),
               second = native_exp2(scores[2 * i + 1] - highest.xxyy);
        queries->sum += (first + second).even + (first + second).odd;
        weights[i] = pack_eight((float8)(without_lower(first), without_lower(second)));
    }
}

/* The i-th values of four cells' eights. */
INLINE uint2 across_cells(const uint4 *eights, uint i)
{
#define OF_CELL(c) PICK_2(as_ushort2(PICK_4(eights[c], i / 2)), i)
    return as_uint2((ushort4)(LIST_4(OF_CELL)));
}

/* A key that has overflowed may give a score of -infinity, which would pass for hidden. */
INLINE void watch_products(Queries *queries, const float4 *products)
{
    float4 all = 0.0f;
    UNROLLED (uint block = 0; block < CREW_BLOCKS; block++)
        all += products[block];
    queries->overflows |= DECODES_KEYS && !are_finite(all);
}

INLINE bool is_sound(const Queries *queries)
{
    float4 all = without_lower(queries->sum.xyxy);
    UNROLLED (uint i = 0; i < 8 * VALUE_TURNS; i++)
        all += queries->values[i / 8][i % 8];
    return !queries->overflows && are_finite(all);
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
            products += load_query(q, is, share, query, at) *
                        key_unpack_eight(fetch_key(k, is, share, cell, at), at);
        float product = dot(products.lo + products.hi, (float4)1.0f);
        float score = score_of(is, product, slope_of(is->slopes, query.head), masked),
              earlier = highest;
        highest = fmax(highest, score);
        float factor = exp2(earlier - highest), weight = exp2(score - highest);
        sum = sum * factor + weight;
        values = values * factor +
                 weight * value_unpack_eight(fetch_value(v, is, share, cell, first), first);
    }
    Result result = open_result(out, sinks, is, result_of(is, share, query), query.head, highest,
                                sum, first == 0);
    vstore8(values * result.factor, 0, result.values + first);
}

INLINE void attend_again(global const uchar *q, global const uchar *k, global const uchar *v,
                         global const uchar *mask, global const uchar *sinks, global uchar *out,
                         const cln_attention *is, const Share *share, bool is_spoilt)
{
    const uint queries = is_spoilt ? min(query_count(is) - share->band * BAND, (uint)BAND) : 0;
    UNROLL_BY(1)
    for (uint first = get_local_id(0) * 8; first < queries * VALUE_WIDTH; first += LANES * 8)
        attend_plainly(q, k, v, mask, sinks, out, is, share,
                       query_of(is, share, first / VALUE_WIDTH), first % VALUE_WIDTH);
}

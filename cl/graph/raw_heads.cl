/* Attention that takes Q, K and V as their products leave them, for at most RAW_TOKENS tokens and
 * caches of F16. That saves the launch of heads.cl.
 *
 * A work-group takes its band's queries, and every token's key and value of its head, through their
 * chains into local memory. ROW_LANES lanes share each of those rows. One work-group also stores
 * the new cells. The others could not wait for that, so none reads them from the cache. */

#define WIDEST GREATER(KEY_WIDTH, VALUE_WIDTH)
#define NEW_ROWS (2 * RAW_TOKENS) /* keys, and then values */
#define PAIR_TURNS DIV_UP(WIDEST / 2, ROW_LANES)
#define NO_ROW UINT_MAX

typedef struct Heads {
    union {
        float values[KEY_WIDTH];
        float4 fours[KEY_WIDTH / 4];
    } queries[BAND];
    union {
        ushort halves[WIDEST];
        uint4 eights[WIDEST / 8];
    } cells[NEW_ROWS];
    float2 turns[RAW_TOKENS][WIDEST / 2];
    float squares[LANES];
    uint offsets[NEW_ROWS]; /* of the cells in their buffers, or NO_ROW */
} Heads;

typedef cln_raw_attention Given;

/* `q` has the raw heads of all three, and `constants` all biases and weights. */
#define ATTENTION_PARAMETERS                                                                       \
    global const uchar *restrict q, global uchar *k, global uchar *v,                              \
        global const uchar *restrict mask, global const uchar *restrict sinks,                     \
        global uchar *restrict out, global const uchar *restrict positions,                        \
        global const uchar *restrict factors, global const uchar *restrict constants,              \
        global const uchar *restrict cell_indices, const Given given
#define HEADS_BYTES sizeof(Heads)
#define PREPARE_HEADS(share)                                                                       \
    local Heads heads;                                                                             \
    (share).heads = &heads;                                                                        \
    take_heads(q, k, v, positions, factors, constants, cell_indices, &given, &(share), &heads)

INLINE void find_turns(global const uchar *positions, global const uchar *factors,
                       const cln_heads *is, local Heads *heads)
{
    uint tokens = is->chains[0].from.size[2];
    UNROLLED (uint turn = 0; turn < DIV_UP(RAW_TOKENS * WIDEST / 2, LANES); turn++) {
        uint index = turn * LANES + get_local_id(0), token = index / (WIDEST / 2),
             pair = index % (WIDEST / 2);
        if (token < tokens)
            heads->turns[token][pair] = turn_of(positions, factors, &is->rope, tokens, token, pair);
    }
}

INLINE float2 pair_in(global const uchar *buffer, cln_wide offset, uint2 places)
{
    return (float2)(float_in(buffer, offset, places.x), float_in(buffer, offset, places.y));
}

typedef struct {
    float2 values, bias, weights;
} Pair;

INLINE void load_pair(global const uchar *from, global const uchar *constants,
                      const cln_chain *chain, uint4 at, uint2 places, bool is_real, Pair *pair)
{
    pair->values = pair->bias = 0.0f, pair->weights = 1.0f;
    if (is_real)
        pair->values = pair_in(from + inner_offset(chain->from, at), chain->from.offset, places);
    if (is_real && chain->flags & CLN_ADDS_BIAS)
        pair->bias = pair_in(constants, chain->bias, at.y * chain->from.size[0] + places);
    if (is_real && chain->flags & CLN_WEIGHS)
        pair->weights = pair_in(constants, chain->weight, places);
}

INLINE float norm_of(const cln_chain *chain, local const float *parts)
{
    float squares = 0.0f;
    UNROLL_BY(ROW_LANES)
    for (uint i = 0; i < ROW_LANES; i++)
        squares += parts[i];
    return chain->flags & CLN_NORMS ? rsqrt(squares / chain->from.size[0] + chain->epsilon) : 1.0f;
}

INLINE void take_heads(global const uchar *from, global uchar *k, global uchar *v,
                       global const uchar *positions, global const uchar *factors,
                       global const uchar *constants, global const uchar *cell_indices,
                       const Given *given, const Share *share, local Heads *heads)
{
    const cln_attention *is = &given->attention;
    const cln_rope *rope = &given->heads.rope;
    const uint row = get_local_id(0) / ROW_LANES, column = get_local_id(0) % ROW_LANES,
               new_row = row - BAND;
    const Query query = query_of(is, share, min(row, BAND - 1u));
    cln_chain chain = given->heads.chains[0];
    uint4 at = (uint4)(0, query.head, query.sequence * is->q.size[1] + query.token, 0);
    if (row >= BAND)
        chain = given->heads.chains[1], at.yz = (uint2)(share->kv_head, new_row % RAW_TOKENS);
    if (row >= BAND + RAW_TOKENS)
        chain = given->heads.chains[2];
    const uint pairs =
        row < BAND + NEW_ROWS && at.z < chain.from.size[2] ? chain.from.size[0] / 2 : 0;

    /* All loads start before the first is waited for. */
    Pair loaded[PAIR_TURNS];
    UNROLLED (uint turn = 0; turn < PAIR_TURNS; turn++) {
        uint pair = turn * ROW_LANES + column;
        load_pair(from, constants, &chain, at,
                  places_of(rope, pair, turning_of(rope, &chain, pair)), pair < pairs,
                  &loaded[turn]);
    }
    uint cell = NO_ROW;
    if (row >= BAND && pairs)
        cell = *(global const uint *)(cell_indices + widen(chain.cells) + at.z * chain.cell_stride);
    find_turns(positions, factors, &given->heads, heads);

    float2 values[PAIR_TURNS];
    float squares = 0.0f;
    UNROLLED (uint turn = 0; turn < PAIR_TURNS; turn++) {
        float2 biased = loaded[turn].values + loaded[turn].bias;
        squares += biased.x * biased.x + biased.y * biased.y;
        values[turn] = biased * loaded[turn].weights;
    }
    const uint offset = /* a cell past the end of the cache is skipped */
        cell < chain.to.size[2] ? offset_at(chain.to, (uint4)(0, at.y, cell, 0)) : NO_ROW;
    if (new_row < NEW_ROWS && column == 0)
        heads->offsets[new_row] = offset;
    heads->squares[get_local_id(0)] = squares;
    barrier(CLK_LOCAL_MEM_FENCE);

    const float factor = norm_of(&chain, &heads->squares[row * ROW_LANES]) * chain.scale;
    UNROLLED (uint turn = 0; turn < PAIR_TURNS; turn++) {
        uint pair = turn * ROW_LANES + column, turning = turning_of(rope, &chain, pair);
        uint2 places = places_of(rope, pair, turning);
        float2 own = values[turn] * factor;
        if (pair < pairs && turning != NO_TURN)
            own = turned(own, heads->turns[at.z][turning]);
        if (pair < pairs && row < BAND) {
            heads->queries[row].values[places.x] = own.x;
            heads->queries[row].values[places.y] = own.y;
        } else if (pair < pairs) {
            heads->cells[new_row].halves[places.x] = float_to_half(own.x);
            heads->cells[new_row].halves[places.y] = float_to_half(own.y);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (offset != NO_ROW && (share->band | share->split | share->sequence) == 0)
        for (uint eight = column; eight < pairs / 4; eight += ROW_LANES)
            ((global uint4 *)((new_row < RAW_TOKENS ? k : v) + offset))[eight] =
                heads->cells[new_row].eights[eight];
}

/* ---- Reading --------------------------------------------------------------------------------- */

INLINE float8 load_query(global const uchar *q, const cln_attention *is, const Share *share,
                         Query query, uint first)
{
    local const float4 *at = &share->heads->queries[query.row].fours[first / 4];
    return (float8)(at[0], at[1]);
}

/* `first_row` is that of the keys or of the values. */
INLINE uint4 fetch_halves(global const uchar *cache, size_t offset, uint first,
                          local const Heads *heads, uint first_row)
{
    uint new_row = NO_ROW;
    UNROLLED (uint token = 0; token < RAW_TOKENS; token++)
        new_row = heads->offsets[first_row + token] == (uint)offset ? first_row + token : new_row;
    if (new_row != NO_ROW)
        return heads->cells[new_row].eights[first / 8];
    return ((global const uint4 *)(cache + offset))[first / 8];
}

INLINE key_Fetched fetch_key(global const uchar *k, const cln_attention *is, const Share *share,
                             uint cell, uint first)
{
    key_Fetched fetched = {
        {fetch_halves(k, share->k + cell * is->k.stride[1], first, share->heads, 0)}};
    return fetched;
}

INLINE value_Fetched fetch_value(global const uchar *v, const cln_attention *is, const Share *share,
                                 uint cell, uint first)
{
    value_Fetched fetched = {
        {fetch_halves(v, share->v + cell * is->v.stride[1], first, share->heads, RAW_TOKENS)}};
    return fetched;
}

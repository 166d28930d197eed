/* Attention that takes Q, K and V as their products leave them, for at most RAW_TOKENS tokens and
 * caches of F16. That saves the launch of heads.cl.
 *
 * A work-group takes its band's queries, and every token's key and value of its head, through their
 * chains into local memory. ROW_LANES lanes share each of those rows. One work-group also stores
 * the new cells. The others could not wait for that, so none reads them from the cache. */

#define WIDEST GREATER(KEY_WIDTH, VALUE_WIDTH)
#define NEW_ROWS (2 * RAW_TOKENS)                               /* keys, and then values */
#define AT_ONCE LESSER(MOST_AT_ONCE, DIV_UP(WIDEST, ROW_LANES)) /* values that a lane loads */
#define NO_ROW UINT_MAX

typedef struct Heads {
    union {
        float values[WIDEST];
        float4 fours[WIDEST / 4];
    } rows[BAND + NEW_ROWS];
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
    find_turns(positions, factors, &given.heads, &heads);                                          \
    take_heads(q, k, v, constants, cell_indices, &given, &(share), &heads)

/* By the last lanes, since those may have no row. */
INLINE void find_turns(global const uchar *positions, global const uchar *factors,
                       const cln_heads *is, local Heads *heads)
{
    const uint tokens = is->chains[0].from.size[2], count = tokens * (WIDEST / 2);
    UNROLL_BY(1)
    for (uint at = (get_local_id(0) + count) % LANES; at < count; at += LANES) {
        uint token = at / (WIDEST / 2), pair = at % (WIDEST / 2);
        heads->turns[token][pair] = turn_of(positions, factors, &is->rope, tokens, token, pair);
    }
}

/* A lane's values of a head, with their bias and weights. Returns their sum of squares from between
 * the two. */
INLINE float stage_row(global const uchar *from, global const uchar *constants,
                       const cln_chain *chain, uint4 at, uint width, local float *row)
{
    float squares = 0.0f;
    UNROLL_BY(1)
    for (uint first = get_local_id(0) % ROW_LANES; first < width; first += AT_ONCE * ROW_LANES) {
        float values[AT_ONCE], bias[AT_ONCE], weights[AT_ONCE];
        UNROLLED (uint i = 0; i < AT_ONCE; i++) {
            uint place = min(first + i * ROW_LANES, width - 1);
            values[i] = float_in(from + inner_offset(chain->from, at), chain->from.offset, place);
            bias[i] = chain->flags & CLN_ADDS_BIAS
                          ? float_in(constants, chain->bias, at.y * width + place)
                          : 0.0f;
            weights[i] =
                chain->flags & CLN_WEIGHS ? float_in(constants, chain->weight, place) : 1.0f;
        }
        UNROLLED (uint i = 0; i < AT_ONCE; i++) {
            float biased = values[i] + bias[i];
            if (first + i * ROW_LANES < width)
                squares += biased * biased, row[first + i * ROW_LANES] = biased * weights[i];
        }
    }
    return squares;
}

INLINE float norm_of(const cln_chain *chain, local const float *parts)
{
    float squares = 0.0f;
    UNROLL_BY(ROW_LANES)
    for (uint i = 0; i < ROW_LANES; i++)
        squares += parts[i];
    return chain->flags & CLN_NORMS ? rsqrt(squares / chain->from.size[0] + chain->epsilon) : 1.0f;
}

/* Its norm, its rotation and its scale. A key or a value then becomes F16. */
INLINE void finish_row(const cln_rope *rope, const cln_chain *chain, uint token, uint width,
                       local Heads *heads)
{
    const uint row = get_local_id(0) / ROW_LANES;
    const float factor = norm_of(chain, &heads->squares[row * ROW_LANES]) * chain->scale;
    UNROLL_BY(1)
    for (uint pair = get_local_id(0) % ROW_LANES; pair < width / 2; pair += ROW_LANES) {
        uint turning = turning_of(rope, chain, pair);
        uint2 places = places_of(rope, pair, turning);
        local float *values = heads->rows[row].values;
        float2 own = (float2)(values[places.x], values[places.y]) * factor;
        if (turning != NO_TURN)
            own = turned(own, heads->turns[token][turning]);
        values[places.x] = own.x, values[places.y] = own.y;
        if (row >= BAND) {
            heads->cells[row - BAND].halves[places.x] = float_to_half(own.x);
            heads->cells[row - BAND].halves[places.y] = float_to_half(own.y);
        }
    }
}

INLINE void take_heads(global const uchar *from, global uchar *k, global uchar *v,
                       global const uchar *constants, global const uchar *cell_indices,
                       const Given *given, const Share *share, local Heads *heads)
{
    const uint row = get_local_id(0) / ROW_LANES, column = get_local_id(0) % ROW_LANES,
               new_row = row - BAND;
    const Query query = query_of(&given->attention, share, min(row, BAND - 1u));
    cln_chain chain = given->heads.chains[0];
    uint4 at = (uint4)(0, query.head, query.sequence * given->attention.q.size[1] + query.token, 0);
    const uint which = (row >= BAND) + (row >= BAND + RAW_TOKENS);
    if (which == 1) /* if these two could both hold, LLVM would keep the chains in memory */
        chain = given->heads.chains[1];
    if (which == 2)
        chain = given->heads.chains[2];
    if (which)
        at.yz = (uint2)(share->kv_head, new_row % RAW_TOKENS);
    const uint width = row < BAND + NEW_ROWS && at.z < chain.from.size[2] ? chain.from.size[0] : 0;

    uint cell = NO_ROW;
    if (row >= BAND && width)
        cell = *(global const uint *)(cell_indices + widen(chain.cells) + at.z * chain.cell_stride);
    heads->squares[get_local_id(0)] = stage_row(from, constants, &chain, at, width,
                                                heads->rows[min(row, BAND + NEW_ROWS - 1u)].values);
    const uint offset = /* a cell past the end of the cache is skipped */
        cell < chain.to.size[2] ? offset_at(chain.to, (uint4)(0, at.y, cell, 0)) : NO_ROW;
    if (new_row < NEW_ROWS && column == 0)
        heads->offsets[new_row] = offset;
    barrier(CLK_LOCAL_MEM_FENCE);
    finish_row(&given->heads.rope, &chain, at.z, width, heads);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (offset != NO_ROW && (share->band | share->split | share->sequence) == 0)
        for (uint eight = column; eight < width / 8; eight += ROW_LANES)
            ((global uint4 *)((new_row < RAW_TOKENS ? k : v) + offset))[eight] =
                heads->cells[new_row].eights[eight];
}

/* ---- Reading --------------------------------------------------------------------------------- */

INLINE float8 load_query(global const uchar *q, const cln_attention *is, const Share *share,
                         Query query, uint first)
{
    local const float4 *at = &share->heads->rows[query.row].fours[first / 4];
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
    key_Fetched fetched;
    fetched.words[0] = fetch_halves(k, share->k + cell * is->k.stride[1], first, share->heads, 0);
    return fetched;
}

INLINE value_Fetched fetch_value(global const uchar *v, const cln_attention *is, const Share *share,
                                 uint cell, uint first)
{
    value_Fetched fetched;
    fetched.words[0] =
        fetch_halves(v, share->v + cell * is->v.stride[1], first, share->heads, RAW_TOKENS);
    return fetched;
}

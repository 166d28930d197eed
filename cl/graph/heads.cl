/* All that happens to Q, K and V between their products and attention, in one launch: a bias, a
 * norm and its weight, the rotation by position, a scale, a mixing matrix, and the store into a
 * cache. Each is optional, so this is plain RoPE too. A work-group takes some heads of one token in
 * turn, and a lane takes a pair of each, which all turn alike. A head that is mixed or quantized is
 * staged in local memory on its way out,
 * and has a work-group to itself.
 */

typedef struct {
    global const uchar *bias, *weight, *cells;
    global uchar *to;
} Buffers;

INLINE float biased(global const uchar *from, const Buffers *buffers, const cln_chain *chain,
                    uint4 at)
{
    float value = settled(value_at(from, chain->from, at));
    if (chain->flags & CLN_ADDS_BIAS)
        value = settled(value + settled(float_in(buffers->bias, chain->bias,
                                                 at.y * chain->from.size[0] + at.x)));
    return value;
}

/* From the value at `at` on, so far apart. */
INLINE float add_squares(global const uchar *from, const Buffers *buffers, const cln_chain *chain,
                         uint4 at, uint width, uint apart)
{
    float squares = 0.0f;
    for (; at.x < width; at.x += apart) {
        float value = biased(from, buffers, chain, at);
        squares += value * value;
    }
    return squares;
}

INLINE float norm_factor(global const uchar *from, const Buffers *buffers, const cln_chain *chain,
                         uint4 at, local float *parts)
{
    uint width = chain->flags & CLN_NORMS ? chain->from.size[0] : 0;
    at.x = get_local_id(0);
#if INVARIANT
    for (; at.x < CLN_STRANDS; at.x += LANES)
        parts[at.x] = add_squares(from, buffers, chain, at, width, CLN_STRANDS);
    float squares = sum_of_strands(parts);
#else
    float squares = group_sum(parts, add_squares(from, buffers, chain, at, width, LANES));
#endif
    return width ? rsqrt(divide(squares, (float)width) + chain->epsilon) : 1.0f;
}

INLINE float2 both_settled(float2 values)
{
    return (float2)(settled(values.x), settled(values.y));
}

/* A target past the end of the cache is skipped. */
INLINE void store_at(const Buffers *buffers, const cln_chain *chain, uint4 target, float value)
{
    if (target.z < chain->to.size[2])
        store_value(buffers->to + offset_at(chain->to, target), chain->to.type, value);
}

#if STAGED_WIDTH

/* The matrix is square, and a head may hold several of its vectors. */
INLINE float mixed(global const uchar *mixers, const cln_chain *chain, local const float *head,
                   uint at)
{
    uint width = chain->mixer_width;
    if (width == 0)
        return head[at];
    global const float4 *row =
        (global const float4 *)(mixers + widen(chain->mixer)) + at % width * (width / 4);
#if INVARIANT /* as a product would */
    float total = 0.0f, sum = 0.0f;
    for (uint i = 0; i < width / 4; i++) {
        float4 terms = row[i] * vload4(i, head + at / width * width);
        sum = sum + terms.x + terms.y + terms.z + terms.w;
        if ((i + 1) % (CLN_CHUNK / 4) == 0)
            total += sum, sum = 0.0f;
    }
    return settled(total + sum);
#else
    float4 sums = 0.0f;
    UNROLL_BY(8)
    for (uint i = 0; i < width / 4; i++)
        sums += row[i] * vload4(i, head + at / width * width);
    return (sums.x + sums.y) + (sums.z + sums.w);
#endif
}

INLINE void encode_head(const Buffers *buffers, const cln_chain *chain, uint4 target,
                        local const float *head, uint type)
{
    uint blocks = type != CLN_F32 && target.z < chain->to.size[2] ? chain->from.size[0] / BLOCK : 0;
    for (target.x = get_local_id(0); target.x < blocks; target.x += LANES)
        encode(head + target.x * BLOCK, type,
               (global ushort *)(buffers->to + offset_at(chain->to, target)));
}

INLINE void store_staged(global const uchar *mixers, const Buffers *buffers, const cln_chain *chain,
                         uint4 target, local float *head)
{
    uint type = chain->to.type;
    bool plain = type == CLN_F32 || type == CLN_F16 || type == CLN_BF16;
    local float *results = head + STAGED_WIDTH;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (target.x = get_local_id(0); target.x < chain->from.size[0]; target.x += LANES) {
        results[target.x] = mixed(mixers, chain, head, target.x);
        if (plain)
            store_at(buffers, chain, target, results[target.x]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (type == ENCODED_0)
        encode_head(buffers, chain, target, results, ENCODED_0);
    else if (type == ENCODED_1)
        encode_head(buffers, chain, target, results, ENCODED_1);
    else if (type == ENCODED_2)
        encode_head(buffers, chain, target, results, ENCODED_2);
}

#endif

#define OF_CHAIN(first, second, third) (which == 0 ? (first) : which == 1 ? (second) : (third))
#define CHAIN_BUFFERS(i)                                                                           \
    global const uchar *bias_##i, global const uchar *weight_##i, global const uchar *cells_##i,   \
        global uchar *to_##i
#define CHAIN_BUFFER(name) OF_CHAIN(name##_0, name##_1, name##_2)

KERNEL heads(global const uchar *from, global const uchar *positions, global const uchar *factors,
             global const uchar *mixers, CHAIN_BUFFERS(0), CHAIN_BUFFERS(1), CHAIN_BUFFERS(2),
             const cln_heads is)
{
    local float parts[SUM_PARTS], head[GREATER(2 * STAGED_WIDTH, 1)];
    uint group = is.first_group + get_group_id(0),
         before_third = is.chains[0].groups + is.chains[1].groups;
    uint which = (group >= is.chains[0].groups) + (group >= before_third);
    cln_chain chain = is.chains[0];
    if (which == 1)
        chain = is.chains[1];
    if (which == 2)
        chain = is.chains[2];
    const Buffers buffers = {CHAIN_BUFFER(bias), CHAIN_BUFFER(weight), CHAIN_BUFFER(cells),
                             CHAIN_BUFFER(to)};

    uint4 at =
              row_coordinates(chain.from, (group - OF_CHAIN(0, is.chains[0].groups, before_third)) *
                                              chain.heads_each),
          target = at;
    if (chain.flags & CLN_SCATTERS)
        target.z =
            *(global const uint *)(buffers.cells + widen(chain.cells) + at.z * chain.cell_stride);
    const uint width = chain.from.size[0], tokens = chain.from.size[2];
    const float2 first_turn = turn_of(positions, factors, &is.rope, tokens, at.z,
                                      turning_of(&is.rope, &chain, get_local_id(0)));

    UNROLL_BY(1)
    for (uint left = STAGED_WIDTH ? 1 : chain.heads_each; left > 0; left--, at.y++, target.y++) {
        float norm = HAS_NORMS ? norm_factor(from, &buffers, &chain, at, parts) : 1.0f;
        if (HAS_NORMS) /* a head may be stored where other lanes have read it */
            barrier(CLK_GLOBAL_MEM_FENCE);
        UNROLL_BY(1)
        for (uint pair = get_local_id(0); pair < width / 2; pair += LANES) {
            uint turning = turning_of(&is.rope, &chain, pair);
            uint2 places = places_of(&is.rope, pair, turning);
            uint first = places.x, second = places.y;
            float2 values = both_settled(
                norm * (float2)(biased(from, &buffers, &chain, (uint4)(first, at.yzw)),
                                biased(from, &buffers, &chain, (uint4)(second, at.yzw))));
            if (chain.flags & CLN_WEIGHS)
                values = both_settled(
                    values *
                    both_settled((float2)(float_in(buffers.weight, chain.weight, first),
                                          float_in(buffers.weight, chain.weight, second))));
            if (turning != NO_TURN)
                values = turned(values, pair < LANES ? first_turn
                                                     : turn_of(positions, factors, &is.rope, tokens,
                                                               at.z, turning));
            values = both_settled(both_settled(values) * chain.scale);
            if (STAGED_WIDTH) {
                head[first] = values.x, head[second] = values.y;
            } else {
                store_at(&buffers, &chain, (uint4)(first, target.yzw), values.x);
                store_at(&buffers, &chain, (uint4)(second, target.yzw), values.y);
            }
        }
#if STAGED_WIDTH
        store_staged(mixers, &buffers, &chain, target, head);
#endif
    }
}

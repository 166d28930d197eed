/* The recurrences of hybrid models. Each head has a state of rows, and for each token
 *
 *     row = row * decay + key * strength * (value - row . key, if it CORRECTS)
 *     out = row . query
 *
 * That is a gated delta net or, without the correction, Mamba's scan. PARTS lanes keep a row in
 * registers from the first token to the last. They meet once for each token, since all the dot
 * products can be taken before the row changes. Meanwhile the next token is on its way. */

/* If it has RAW operands, it also norms keys and queries, and takes its gates' bias and
 * activations. */
enum { ROW_QUERY, ROW_KEY, KEY_QUERY, KEY_KEY, QUERY_QUERY };

typedef struct {
    global const uchar *query, *key, *value, *gate, *strength; /* of the first token */
} Operands;

typedef struct {
    float query[EACH], key[EACH], gates[WIDE_DECAY && CORRECTS ? EACH : 1];
    float value, strength;
} Token;

INLINE void fetch_token(const Operands *from, const cln_recurrence *is, uint t, Token *token)
{
    global const uchar *gate = from->gate + t * is->gate.stride[2];
    UNROLLED (uint i = 0; i < EACH; i++) {
        token->query[i] = part_of(from->query + t * is->query.stride[2], i);
        token->key[i] = part_of(from->key + t * is->key.stride[2], i);
        if (WIDE_DECAY && CORRECTS)
            token->gates[i] = part_of(gate, i);
    }
    if (!WIDE_DECAY || !CORRECTS)
        token->gates[0] = *(global const float *)gate;
    token->value = *(global const float *)(from->value + t * is->value.stride[2]);
    if (CORRECTS)
        token->strength = *(global const float *)(from->strength + t * is->strength.stride[2]);
}

INLINE float norm_factor(const cln_recurrence *is, float squares)
{
    return RAW ? 1.0f / fmax(sqrt(squares + is->added_square), is->least_length) : 1.0f;
}

/* Returns the output. A scan's one gate gives both its decay and its strength. */
INLINE float advance(const cln_recurrence *is, const Token *token, const float *rates, float bias,
                     float *row, local float parts[DOTS][LANES])
{
    float time = CORRECTS && !RAW ? token->gates[0] : softplus(token->gates[0] + bias);
    float dots[5];
    UNROLLED (uint d = 0; d < 5; d++)
        dots[d] = 0.0f;
    UNROLLED (uint i = 0; i < EACH; i++) {
        row[i] *= exp(WIDE_DECAY && CORRECTS ? token->gates[i] : time * rates[WIDE_DECAY ? i : 0]);
        if (!CORRECTS)
            row[i] += token->key[i] * (time * token->value);
        dots[ROW_QUERY] += row[i] * token->query[i];
        dots[ROW_KEY] += row[i] * token->key[i];
        dots[KEY_QUERY] += token->key[i] * token->query[i];
        dots[KEY_KEY] += token->key[i] * token->key[i];
        dots[QUERY_QUERY] += token->query[i] * token->query[i];
    }
    add_up(dots, parts);
    if (!CORRECTS)
        return dots[ROW_QUERY];

    float of_key = norm_factor(is, dots[KEY_KEY]);
    float of_query = norm_factor(is, dots[QUERY_QUERY]);
    float change = (token->value - dots[ROW_KEY] * of_key) * of_key *
                   (RAW ? logistic(token->strength) : token->strength);
    UNROLLED (uint i = 0; i < EACH; i++)
        row[i] += token->key[i] * change;
    return (dots[ROW_QUERY] + dots[KEY_QUERY] * change) * of_query * rsqrt((float)WIDTH);
}

INLINE void store_row(global uchar *to, const float *row)
{
    UNROLLED (uint i = 0; i < EACH; i += 4)
        if (is_within(i))
            ((global float4 *)to)[quad_of(i)] =
                (float4)(row[i], row[i + 1], row[i + 2], row[i + 3]);
}

/* A delta net's heads take turns through the fewer keys, and a scan's share one with neighbours. */
INLINE size_t shared_by(const cln_recurrence *is, cln_tensor tensor, uint4 at)
{
    uint head =
        CORRECTS ? wrap(at.z, tensor.size[1]) : at.z * tensor.size[1] / max(is->value.size[1], 1u);
    return offset_at(tensor,
                     (uint4)(0, head, 0, at.w * tensor.size[3] / max(is->value.size[3], 1u)));
}

KERNEL recur(global const uchar *query, global const uchar *key, global const uchar *value,
             global const uchar *gate, global const uchar *strength, global const uchar *rate,
             global const uchar *bias, global const uchar *state, global const uchar *cells,
             global uchar *out, global uchar *kept, const cln_recurrence is)
{
    local float parts[2][DOTS][LANES];
    uint index = (is.first_group + get_group_id(0)) * ROWS + get_local_id(0) / PARTS;
    uint tokens = is.value.size[2];
    uint4 at = row_coordinates(is.states, min(index, is.rows - 1)); /* row, head and sequence */
    const Operands from = {query + shared_by(&is, is.query, at), key + shared_by(&is, is.key, at),
                           value + offset_at(is.value, (uint4)(at.yz, 0, at.w)),
                           gate + offset_at(is.gate, (uint4)(0, at.z, 0, at.w)),
                           strength + offset_at(is.strength, (uint4)(0, at.z, 0, at.w))};
    float row[EACH], rates[EACH], own_bias = 0.0f;
    rates[0] = 1.0f;
    Token next;
    if (tokens) {
        fetch_token(&from, &is, 0, &next);
        uint cell = is_given(is.cells.indices)
                        ? picked_row(cells, is.cells.indices, (uint4)(0, at.w, 0, 0))
                        : at.w;
        global const uchar *before =
            state + offset_at(is.state, (uint4)(at.xyz, min(cell, is.cells.limit - 1)));
        UNROLLED (uint i = 0; i < EACH; i++)
            row[i] = part_of(before, i);
        if (RAW)
            own_bias = value_at(bias, is.bias, (uint4)(at.z, 0, 0, 0));
        global const uchar *own_rates = rate + offset_at(is.rate, (uint4)(0, at.z, 0, 0));
        UNROLLED (uint i = 0; i < (WIDE_DECAY ? EACH : 1); i++)
            if (!CORRECTS || RAW)
                rates[i] = WIDE_DECAY ? part_of(own_rates, i) : *(global const float *)own_rates;
    }

    UNROLL_BY(1)
    for (uint t = 0; t < tokens; t++) {
        Token token = next;
        if (t + 1 < tokens)
            fetch_token(&from, &is, t + 1, &next);
        float result = advance(&is, &token, rates, own_bias, row, parts[t % 2]);
        uint age = tokens - 1 - t;
        if (index < is.rows && get_local_id(0) % PARTS == 0)
            *(global float *)(out + offset_at(is.out, (uint4)(at.yz, t, at.w))) = result;
        if (index < is.rows && age < is.snapshots)
            store_row(out + offset_at(is.states, (uint4)(at.xyz, at.w + age * is.value.size[3])),
                      row);
    }
    if (index < is.rows && is_given(is.kept))
        store_row(kept + offset_at(is.kept, at), row);
}

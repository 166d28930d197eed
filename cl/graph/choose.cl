/* Routes a token to its experts. A work-group turns the token's logits into scores, sorts the
 * experts by those and a bias, and gives each of the best its weight. */

INLINE float score_of(const cln_choice_of_experts *is, float logit, float highest, float factor)
{
    if (is->scoring == CLN_BY_SOFTMAX)
        return exp(logit - highest) * factor;
    return is->scoring == CLN_BY_LOGISTIC ? logistic(logit) : logit;
}

/* Every lane goes over the few that were picked. */
INLINE float weight_of(const cln_choice_of_experts *is, local const float *picked, uint rank)
{
    float highest = -INFINITY, sum = 0.0f;
    for (uint i = 0; i < is->picks; i++)
        highest = fmax(highest, picked[i]), sum += picked[i];
    if (is->weighing == CLN_BY_SHARE)
        return picked[rank] / fmax(fmin(sum, is->most_sum), is->least_sum);
    if (is->weighing != CLN_BY_SOFTMAX)
        return picked[rank];
    sum = 0.0f;
    for (uint i = 0; i < is->picks; i++)
        sum += exp(picked[i] - highest);
    return exp(picked[rank] - highest) / sum;
}

INLINE void list_pick(global uint *table, const cln_choice_of_experts *is, uint token, uint rank,
                      uint expert)
{
    uint pick = token * is->picks + rank;
    table[pick] = expert;
    note_row(table + is->tiles, is->tiles, pick, pick, token);
}

KERNEL choose(global const uchar *logits, global const uchar *bias, global uchar *ids,
              global uchar *weights, global uchar *table, const cln_choice_of_experts is)
{
    local float parts[LANES], scores[WIDTH], picked[WIDTH];
    local int keys[WIDTH];
    const uint token = is.first_group + get_group_id(0), experts = is.logits.size[0];
    const uint4 at = (uint4)(0, token, 0, 0);
    float highest = -INFINITY, sum = 0.0f;
    for (uint i = get_local_id(0); i < experts; i += LANES)
        highest = fmax(highest,
                       scores[i] = ((global const float *)(logits + offset_at(is.logits, at)))[i]);
    highest = group_max(parts, highest);
    for (uint i = get_local_id(0); i < experts; i += LANES)
        sum += exp(scores[i] - highest);
    float factor = 1.0f / group_sum(parts, sum);
    for (uint i = get_local_id(0); i < experts; i += LANES) {
        float score = scores[i] = score_of(&is, scores[i], highest, factor);
        keys[i] = key_of(
            is_given(is.bias) ? score + value_at(bias, is.bias, (uint4)(i, 0, 0, 0)) : score, true);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = get_local_id(0); i < experts; i += LANES) {
        uint rank = 0;
        UNROLL_BY(16)
        for (uint other = 0; other < experts; other++)
            rank += comes_before(keys[other], other, keys[i], i);
        ((global uint *)(ids + offset_at(is.ids, at)))[rank] = i;
        picked[rank] = scores[i];
        if (is.tiles && rank < is.picks)
            list_pick((global uint *)(table + widen(is.table)), &is, token, rank, i);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint rank = get_local_id(0); rank < is.picks; rank += LANES)
        ((global float *)(weights + widen(is.weights)))[token * is.picks + rank] =
            weight_of(&is, picked, rank) * is.scale;
}

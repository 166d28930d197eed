/* Softmax of scaled and masked rows of f32. A work-group takes a row, and passes over it three
 * times: for its highest score, for its sum, and to store. A sink is one more score with no output.
 */

typedef struct UNPADDED {
    global const float *x;
    global const uchar *mask;
    float slope;
} Scores;

INLINE float score_at(const Scores *scores, const cln_softmax *is, uint i)
{
    float score = scores->x[i] * is->scale;
    if (is_given(is->mask))
        score += scores->slope * load_value(scores->mask + i * is->mask.stride[0], is->mask.type);
    return score;
}

KERNEL softmax(global const uchar *x, global const uchar *mask, global const uchar *sinks,
               global uchar *out, const cln_softmax is)
{
    local float parts[LANES];
    uint4 at = row_coordinates(is.x, is.first_group + get_group_id(0));
    const Scores scores = {(global const float *)(x + offset_at(is.x, at)),
                           mask + offset_at(is.mask, broadcast(is.mask, at)),
                           slope_of(is.slopes, at.z)};
    float sink = is_given(is.sinks) ? value_at(sinks, is.sinks, (uint4)(at.z, 0, 0, 0)) : -INFINITY;

    float highest = sink, sum = 0.0f;
    for (uint i = get_local_id(0); i < is.x.size[0]; i += LANES)
        highest = fmax(highest, score_at(&scores, &is, i));
    highest = group_max(parts, highest);
    for (uint i = get_local_id(0); i < is.x.size[0]; i += LANES)
        sum += exp(score_at(&scores, &is, i) - highest);
    float factor = 1.0f / (group_sum(parts, sum) + exp(sink - highest));

    global float *result = (global float *)(out + offset_at(is.out, at));
    for (uint i = get_local_id(0); i < is.x.size[0]; i += LANES)
        result[i] = exp(score_at(&scores, &is, i) - highest) * factor;
}

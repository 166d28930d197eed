/* Merges the parts that each split of the cells has left for a query. A lane takes one value of the
 * result, and loads a batch of parts at once. */

#define BATCH UNROLL

KERNEL attend_merge(global const float *restrict parts, global const uchar *restrict sinks,
                    global uchar *restrict out, const cln_attention is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0), query = index;
    uint width = is.v.size[0], at = take_digit(&query, width), pitch = width + CLN_PART_EXTRAS;
    if (query >= is.q.size[1] * is.q.size[2] * is.q.size[3])
        return;
    parts += query * is.splits * pitch;

    float highest = LOWEST_SCORE, value = 0.0f, sum = 0.0f;
    for (uint first = 0; first < is.splits; first += BATCH) {
        float values[BATCH], highests[BATCH], sums[BATCH], earlier = highest;
        UNROLLED (uint i = 0; i < BATCH; i++) {
            global const float *part = parts + min(first + i, is.splits - 1) * pitch;
            values[i] = part[at], highests[i] = part[width], sums[i] = part[width + 1];
            highest = fmax(highest, highests[i]);
        }
        value *= weight_of(earlier, highest);
        sum *= weight_of(earlier, highest);
        UNROLLED (uint i = 0; i < BATCH; i++) {
            float weight = first + i < is.splits ? weight_of(highests[i], highest) : 0.0f;
            value += weight * values[i];
            sum += weight * sums[i];
        }
    }
    ((global float *)(out + widen(is.out.offset)))[index] =
        value * final_factor(sinks, &is, query % is.q.size[2], highest, sum);
}

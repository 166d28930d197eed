/* RWKV's recurrences, laid out as recur.cl is. For each token
 *
 *     row = row * decay + key * value + refill * (row . probe, if it CORRECTS)
 *     out = row . query
 *
 * With a BONUS, the output is that of the row as it was, plus key * value * bonus. */

enum { OUTPUT, ROW_PROBE, REFILL_QUERY };

INLINE global const uchar *token_of(global const uchar *buffer, cln_tensor tensor, uint4 at, uint t)
{
    return buffer + offset_at(tensor, (uint4)(0, at.z, t, at.w));
}

INLINE size_t part_at(cln_tensor state, uint4 at, uint i)
{
    return offset_at(state, (uint4)(4 * quad_of(i) + i % 4, at.yzw));
}

KERNEL time_mix(global const uchar *query, global const uchar *key, global const uchar *value,
                global const uchar *decay, global const uchar *bonus, global const uchar *probe,
                global const uchar *refill, global const uchar *state, global uchar *out,
                const cln_time_mix is)
{
    local float parts[2][DOTS][LANES];
    const uint index = (is.first_group + get_group_id(0)) * ROWS + get_local_id(0) / PARTS;
    const uint4 at = row_coordinates(is.states, min(index, is.rows - 1)); /* row, head, sequence */
    float row[EACH];
    UNROLLED (uint i = 0; i < EACH; i++)
        row[i] = is.rows && is_within(i) ? *(global const float *)(state + part_at(is.state, at, i))
                                         : 0.0f;

    UNROLL_BY(1)
    for (uint t = 0; t < is.value.size[2]; t++) {
        const float own =
            *(global const float *)(value + offset_at(is.value, (uint4)(at.yz, t, at.w)));
        float dots[3];
        dots[OUTPUT] = dots[ROW_PROBE] = dots[REFILL_QUERY] = 0.0f;
#define PART(name) part_of(token_of(name, is.name, at, t), i)
        UNROLLED (uint i = 0; i < EACH; i++) {
            float added = PART(key) * own, next = row[i] * PART(decay) + added;
            float seen =
                BONUS
                    ? row[i] + added * part_of(token_of(bonus, is.bonus, (uint4)(at.xyz, 0), 0), i)
                    : next;
            dots[OUTPUT] += seen * PART(query);
            if (CORRECTS)
                dots[ROW_PROBE] += row[i] * PART(probe),
                    dots[REFILL_QUERY] += PART(refill) * PART(query);
            row[i] = next;
        }
        add_up(dots, parts[t % 2]);
        UNROLLED (uint i = 0; i < EACH; i++)
            if (CORRECTS)
                row[i] += PART(refill) * dots[ROW_PROBE];
        if (index < is.rows && get_local_id(0) % PARTS == 0)
            *(global float *)(out + offset_at(is.out, (uint4)(at.yz, t, at.w))) =
                (dots[OUTPUT] + dots[ROW_PROBE] * dots[REFILL_QUERY]) * is.scale;
    }
    UNROLLED (uint i = 0; i < EACH; i++)
        if (index < is.rows && is_within(i))
            *(global float *)(out + part_at(is.states, at, i)) = row[i];
}

/* Softmax of scaled and masked rows of f32. A work-group takes a row, and passes over it three
 * times: for its highest score, for its sum, and to store. A sink is one more score with no output.
 */

typedef struct UNPADDED {
    global const float *x;
    global const uchar *mask;
    float slope;
} Scores;

#define BATCH (UNROLL * LANES)

/* Past the row it is the lane's own first, since another may have written in place. */
INLINE uint cell_of(const cln_softmax *is, uint first, uint i)
{
    return first + i * LANES < is->x.size[0] ? first + i * LANES : first;
}

INLINE void add_mask(const Scores *scores, const cln_softmax *is, uint first, uint type,
                     float *batch)
{
    UNROLLED (uint i = 0; i < UNROLL; i++) {
        float masked = load_value(scores->mask + cell_of(is, first, i) * is->mask.stride[0], type);
        /* There, it is attention's, and what a mask hides may be NaN. */
        batch[i] = INVARIANT && masked == -INFINITY ? masked : batch[i] + scores->slope * masked;
    }
}

/* A lane's next UNROLL scores, and -INFINITY past the row. No branch comes between their loads, so
 * that those overlap. */
INLINE void load_batch(const Scores *scores, const cln_softmax *is, uint first, float *batch)
{
    UNROLLED (uint i = 0; i < UNROLL; i++)
        batch[i] = scores->x[cell_of(is, first, i)] * is->scale;
    if (INVARIANT && is->softcap != 0.0f)
        UNROLLED (uint i = 0; i < UNROLL; i++)
            batch[i] = is->softcap * tanh(batch[i]);
    if (is_given(is->mask) && is->mask.type == CLN_F16)
        add_mask(scores, is, first, CLN_F16, batch);
    else if (is_given(is->mask))
        add_mask(scores, is, first, CLN_F32, batch);
    UNROLLED (uint i = 0; i < UNROLL; i++)
        batch[i] = first + i * LANES < is->x.size[0] ? batch[i] : -INFINITY;
}

#if INVARIANT

/* A cell's place has no say in the sum. */
INLINE float sum_of_powers(const Scores *scores, const cln_softmax *is, float highest,
                           local float *parts)
{
    Tally own;
    own.high = own.low = 0;
    float batch[UNROLL], spoilt = 0.0f;
    UNROLL_BY(1)
    for (uint first = get_local_id(0); first < is->x.size[0]; first += BATCH) {
        load_batch(scores, is, first, batch);
        UNROLLED (uint i = 0; i < UNROLL; i++) {
            float power = exp(batch[i] - highest);
            tally(&own, power * TALLY_SCALE), spoilt += power - power;
        }
        carry(&own);
    }
    /* These are whole numbers that f32 adds exactly. */
    float high = group_sum(parts, own.high + spoilt), middle = group_sum(parts, own.low >> 11),
          low = group_sum(parts, own.low & 2047);
    return isnan(high)
               ? high
               : total_of((int)high + ((int)middle >> 11), (((int)middle & 2047) << 11) + (int)low);
}

#else

INLINE float sum_of_powers(const Scores *scores, const cln_softmax *is, float highest,
                           local float *parts)
{
    float batch[UNROLL], sum = 0.0f;
    UNROLL_BY(1)
    for (uint first = get_local_id(0); first < is->x.size[0]; first += BATCH) {
        load_batch(scores, is, first, batch);
        UNROLLED (uint i = 0; i < UNROLL; i++)
            sum += exp(batch[i] - highest);
    }
    return group_sum(parts, sum);
}

#endif

KERNEL softmax(global const uchar *x, global const uchar *mask, global const uchar *sinks,
               global uchar *out, const cln_softmax is)
{
    local float parts[LANES];
    uint4 at = row_coordinates(is.x, is.first_group + get_group_id(0));
    const Scores scores = {(global const float *)(x + offset_at(is.x, at)),
                           mask + offset_at(is.mask, broadcast(is.mask, at)),
                           slope_of(is.slopes, at.z)};
    float sink = is_given(is.sinks) ? value_at(sinks, is.sinks, (uint4)(at.z, 0, 0, 0)) : -INFINITY;

    float batch[UNROLL], highest = sink;
    UNROLL_BY(1)
    for (uint first = get_local_id(0); first < is.x.size[0]; first += BATCH) {
        load_batch(&scores, &is, first, batch);
        UNROLLED (uint i = 0; i < UNROLL; i++)
            highest = fmax(highest, batch[i]);
    }
    highest = group_max(parts, highest);
    if (INVARIANT) /* a row that is all hidden then gives zeros */
        highest = fmax(highest, -FLT_MAX);
    float sum = sum_of_powers(&scores, &is, highest, parts) + exp(sink - highest);
    float factor = INVARIANT && sum == 0.0f ? 0.0f : divide(1.0f, sum);

    global float *result = (global float *)(out + offset_at(is.out, at));
    UNROLL_BY(1)
    for (uint first = get_local_id(0); first < is.x.size[0]; first += BATCH) {
        load_batch(&scores, &is, first, batch);
        UNROLLED (uint i = 0; i < UNROLL; i++)
            if (first + i * LANES < is.x.size[0])
                result[first + i * LANES] = settled(exp(batch[i] - highest) * factor);
    }
}

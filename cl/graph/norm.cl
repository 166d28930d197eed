/* Norms a row of f32, and then multiplies it by a weight and adds an addend, if there are any; or
 * adds the row up. A gated norm multiplies by the addend's SiLU instead. A work-group takes a row,
 * in batches.
 *
 * When one token is decoded this is a single group, whose time is all latency. So a batch is loaded
 * at once, and the first stays in registers, with its weights, while the group adds up. */

#define EACH UNROLL
#define BATCH (EACH * LANES)

typedef struct UNPADDED {
    global const float *x, *weight, *addend;
    uint length, weight_length, addend_length; /* the last two may be 0 */
} Rows;

typedef struct {
    float x[EACH], weight[EACH], addend[EACH];
} Batch;

INLINE global const float *row_at(global const uchar *buffer, cln_tensor tensor, uint4 at)
{
    return (global const float *)(buffer + offset_at(tensor, broadcast(tensor, at)));
}

INLINE uint index_in(uint first, uint i)
{
    return first + i * LANES + get_local_id(0);
}

INLINE void load_batch(const Rows *rows, uint first, Batch *batch)
{
    UNROLLED (uint i = 0; i < EACH; i++) {
        uint at = index_in(first, i);
        batch->x[i] = at < rows->length ? rows->x[at] : 0.0f;
        batch->weight[i] = at < rows->weight_length ? rows->weight[at] : 1.0f;
        batch->addend[i] = at < rows->addend_length ? rows->addend[at] : -0.0f;
    }
}

INLINE float add_batch(const Rows *rows, uint first, const Batch *batch, float mean, bool squared)
{
    float sum = 0.0f;
    UNROLLED (uint i = 0; i < EACH; i++) {
        float value = index_in(first, i) < rows->length ? batch->x[i] - mean : 0.0f;
        sum += squared ? value * value : value;
    }
    return sum;
}

INLINE float add_row(const Rows *rows, const Batch *opening, float mean, bool squared,
                     local float *parts)
{
    float sum = add_batch(rows, 0, opening, mean, squared);
    for (uint first = BATCH; first < rows->length; first += BATCH) {
        Batch batch;
        load_batch(rows, first, &batch);
        sum += add_batch(rows, first, &batch, mean, squared);
    }
    return group_sum(parts, sum);
}

INLINE void store_batch(const Rows *rows, uint first, const Batch *batch, float mean, float scale,
                        global float *out)
{
    UNROLLED (uint i = 0; i < EACH; i++) {
        float value = (batch->x[i] - mean) * scale;
        if (index_in(first, i) < rows->length)
            out[index_in(first, i)] =
                KIND == CLN_GATED_NORM
                    ? value * batch->weight[i] * activate(batch->addend[i], CLN_SILU)
                    : value * batch->weight[i] + batch->addend[i];
    }
}

KERNEL norm(global const uchar *x, global const uchar *weight, global const uchar *addend,
            global uchar *out, const cln_norm is)
{
    local float parts[LANES];
    uint4 at = row_coordinates(is.x, is.first_group + get_group_id(0));
    const Rows rows = {row_at(x, is.x, at),
                       row_at(weight, is.weight, at),
                       row_at(addend, is.addend, at),
                       is.x.size[0],
                       is.weight.size[0],
                       is.addend.size[0]};
    global float *result = (global float *)(out + offset_at(is.out, at));
    Batch batch;
    load_batch(&rows, 0, &batch);

    if (KIND == CLN_ROW_SUM) {
        float sum = add_row(&rows, &batch, 0.0f, false, parts);
        if (get_local_id(0) == 0 && rows.length)
            *result = sum;
        return;
    }
    float mean =
        KIND == CLN_CENTRED_NORM ? add_row(&rows, &batch, 0.0f, false, parts) / rows.length : 0.0f;
    float squares = add_row(&rows, &batch, mean, true, parts);
    float scale = KIND == CLN_L2_NORM ? 1.0f / fmax(sqrt(squares), is.epsilon)
                                      : rsqrt(squares / rows.length + is.epsilon);
    store_batch(&rows, 0, &batch, mean, scale, result);
    for (uint first = BATCH; first < rows.length; first += BATCH) {
        load_batch(&rows, first, &batch);
        store_batch(&rows, first, &batch, mean, scale, result);
    }
}

/* All elementwise work, and sums along rows: norms, activations, and whatever has been fused of
 * them. The host lists the PORTS, of which some are INPUTS and the rest OUTPUTS, and the TERMS.
 *
 * A lane keeps to one row, and loads a batch of EACH values before it stores one. So the loads
 * overlap, and an output may be an input itself. With SUMS, a work-group takes a whole row, and
 * passes over it once for each sum. For one token that is all latency, so the first batch stays in
 * registers. */

typedef struct {
    global uchar *at[CLN_MOST_PORTS];
    uint lacking; /* a bit for each picked row that is not there, and counts as zeros */
    uint length, apart;
} Rows;

typedef struct {
    float inputs[EACH][INPUT_COUNT];
} Batch;

typedef struct {
    float values[CLN_FIRST_TERM + CLN_MOST_TERMS];
    float addends[SUMS + 1]; /* the last is for terms that have no sum */
} Results;

INLINE float load_port(global const uchar *at, uint type)
{
    return type == CLN_INDICES ? (float)*(global const int *)at : load_value(at, type);
}

INLINE void store_port(global uchar *at, uint type, float value)
{
    if (type == CLN_INDICES)
        *(global int *)at = convert_int_sat(value);
    else
        store_value(at, type, value);
}

/* A picker lies before the inputs that it picks for. */
INLINE void find_row(Rows *rows, uint i, global uchar *buffer, cln_tensor port, uint4 at,
                     bool repeats, uint picker)
{
    uint4 own = repeats ? broadcast(port, at) : at;
    if (picker && rows->length) {
        own.y = *(global const uint *)rows->at[picker - 1];
        rows->lacking |= (uint)(own.y >= port.size[1]) << i;
    }
    rows->at[i] = buffer + offset_at(port, own);
}

INLINE void load_batch(const Rows *rows, const cln_formula_arguments *is, uint first, Batch *batch)
{
    UNROLLED (uint e = 0; e < EACH; e++) {
        uint at = first + e * rows->apart;
#define LOAD(i, type, repeats)                                                                     \
    batch->inputs[e][i] =                                                                          \
        at < rows->length && !((rows->lacking >> i) & 1)                                           \
            ? load_port(rows->at[i] + (repeats ? wrap(at, is->ports[i].size[0]) : at) *            \
                                          is->ports[i].stride[0],                                  \
                        type)                                                                      \
            : 0.0f;
        INPUTS(LOAD)
    }
}

/* Whatever depends on a sum that is still to come goes unused. */
INLINE void evaluate(const cln_formula_arguments *is, const float *inputs, const float *sums,
                     Results *results)
{
    const float n = is->size[0];
    UNROLLED (uint i = 0; i < INPUT_COUNT; i++)
        results->values[i] = settled(inputs[i]);
#define EVALUATE(i, first, second, sum, summed, expression)                                        \
    {                                                                                              \
        const float a = results->values[first], b = results->values[second], s = sums[sum];        \
        const float p = is->parameters[2 * i], q = is->parameters[2 * i + 1];                      \
        results->addends[sum] = summed;                                                            \
        results->values[CLN_FIRST_TERM + i] = settled(expression);                                 \
    }
    TERMS(EVALUATE)
}

INLINE float add_batch(const Rows *rows, const cln_formula_arguments *is, uint first,
                       const Batch *batch, const float *sums, uint which, float sum)
{
    UNROLLED (uint e = 0; e < EACH; e++) {
        Results results;
        evaluate(is, batch->inputs[e], sums, &results);
        sum += first + e * rows->apart < rows->length ? results.addends[which] : 0.0f;
    }
    return sum;
}

#if INVARIANT

INLINE float add_row(Rows *rows, const cln_formula_arguments *is, const Batch *opening,
                     const float *sums, uint which, local float *parts)
{
    rows->apart = CLN_STRANDS;
    for (uint strand = get_local_id(0); strand < CLN_STRANDS; strand += LANES) {
        float sum = 0.0f;
        for (uint first = strand; first < is->size[0]; first += EACH * CLN_STRANDS) {
            Batch batch;
            load_batch(rows, is, first, &batch);
            sum = add_batch(rows, is, first, &batch, sums, which, sum);
        }
        parts[strand] = sum;
    }
    rows->apart = LANES;
    barrier(CLK_GLOBAL_MEM_FENCE); /* other lanes will store where this one has read */
    return sum_of_strands(parts);
}

#else

INLINE float add_row(Rows *rows, const cln_formula_arguments *is, const Batch *opening,
                     const float *sums, uint which, local float *parts)
{
    const uint first = get_local_id(0);
    float sum = add_batch(rows, is, first, opening, sums, which, 0.0f);
    for (uint done = EACH * LANES; done < is->size[0]; done += EACH * LANES) {
        Batch batch;
        load_batch(rows, is, done + first, &batch);
        sum += add_batch(rows, is, done + first, &batch, sums, which, 0.0f);
    }
    return group_sum(parts, sum);
}

#endif

INLINE void store_batch(const Rows *rows, const cln_formula_arguments *is, uint first,
                        const Batch *batch, const float *sums)
{
    UNROLLED (uint e = 0; e < EACH; e++) {
        uint at = first + e * rows->apart;
        Results results;
        evaluate(is, batch->inputs[e], sums, &results);
#define STORE(i, type, is_narrow, result)                                                          \
    if (at < rows->length && (!is_narrow || at == 0))                                              \
        store_port(rows->at[i] + at * is->ports[i].stride[0], type, results.values[result]);
        OUTPUTS(STORE)
    }
}

KERNEL formula(BUFFER_PARAMETERS const cln_formula_arguments is)
{
    /* Without sums, long rows are cut into stretches, and short ones share a work-group. */
    uint row = is.first_group + get_group_id(0), first = get_local_id(0);
    Rows rows;
    rows.apart = SUMS ? LANES : 1 << is.log2_row_lanes;
    if (!SUMS) {
        first = take_digit(&row, is.stretches) * (EACH * LANES) + (first & (rows.apart - 1));
        row = (row * LANES + get_local_id(0)) >> is.log2_row_lanes;
    }
    uint second = take_digit(&row, is.size[1]), third = take_digit(&row, is.size[2]);
    const uint4 at = (uint4)(0, second, third, row);
    rows.length = row < is.size[3] ? is.size[0] : 0;
    rows.lacking = 0;
#define FIND_ROW(i, buffer, repeats, picker)                                                       \
    find_row(&rows, i, buffer, is.ports[i], at, repeats, picker);
    PORTS(FIND_ROW)

    Batch opening, later;
    float sums[SUMS + 1];
    if (!INVARIANT) /* whose strands load their own */
        load_batch(&rows, &is, first, &opening);
    UNROLLED (uint i = 0; i < SUMS + 1; i++)
        sums[i] = 0.0f;
#if SUMS
    local float parts[SUM_PARTS];
    UNROLLED (uint i = 0; i < SUMS; i++)
        sums[i] = add_row(&rows, &is, &opening, sums, i, parts);
#endif
    if (INVARIANT)
        load_batch(&rows, &is, first, &opening);
    store_batch(&rows, &is, first, &opening, sums);
    for (uint done = EACH * LANES; SUMS && done < is.size[0]; done += EACH * LANES) {
        load_batch(&rows, &is, done + first, &later);
        store_batch(&rows, &is, done + first, &later, sums);
    }
}

/* The launch before `crew`. A work-group rounds one row of x to pairs, a run to a lane.
 *
 * f16 has little range, so the row is first scaled to fill it. That still fails a run which is
 * 2^30 times smaller than the largest, and `crew` then computes that row in f32. */

#define LEAST_RUN 0x1p-16f

typedef struct {
    uint largest, least; /* of the runs' largest values, but for zeros */
#if NORMED
    float squares[LANES];
#endif
} Shared;

INLINE float16 padded_run(const Product *p, XRow row, uint first, float *squares)
{
    return first + RUN <= p->k ? weighed_run(p, row, first, squares) : x_run(p, row, first, false);
}

INLINE Scaling survey(const Product *p, XRow row, local Shared *shared)
{
    uint largest = 0, least = UINT_MAX;
    float unused = 0.0f;
    if (get_local_id(0) == 0)
        shared->largest = largest, shared->least = least;
    UNROLL_BY(4)
    for (uint first = get_local_id(0) * RUN; first + RUN <= p->k; first += LANES * RUN) {
        uint bits = largest_bits(weighed_run(p, row, first, &unused));
        largest = max(largest, bits);
        least = min(least, bits ? bits : UINT_MAX);
    }
    if (p->k % RUN && get_local_id(0) == 0) {
        uint bits = largest_bits(x_run(p, row, p->k / RUN * RUN, false));
        largest = max(largest, bits);
        least = min(least, bits ? bits : UINT_MAX);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&shared->largest, largest);
    atomic_min(&shared->least, least);
    barrier(CLK_LOCAL_MEM_FENCE);
    Scaling scaling = scaling_for(shared->largest, 14);
    if (shared->largest && as_float(shared->least) * scaling.up < LEAST_RUN)
        scaling.down = NAN;
    return scaling;
}

INLINE void compute(const Product *p, local Shared *shared)
{
    XRow row = x_row(p, p->tile_row);
    Scaling scaling = {1.0f, 1.0f};
    float squares = 0.0f;
    if (!BFLOAT_PAIRS)
        scaling = survey(p, row, shared);
    UNROLL_BY(1)
    for (uint run = get_local_id(0); run < step_count(p) * 4; run += LANES)
        put_run(p, p->tile_row, run, padded_run(p, row, run * RUN, &squares) * scaling.up);
#if NORMED
    scaling.down *= norm_factor_for(p, group_sum(shared->squares, squares));
#endif
    if (get_local_id(0) == 0 && p->m)
        *factor_of(p, p->tile_row) = scaling.down;
}

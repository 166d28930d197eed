/* The last step of attention under invariant numerics: values times their weights, added up in
 * fixed point, so that it does not matter where in the cache a cell lies.
 *
 * A work-group takes M_EACH heads of one token that share their values, and N_LANES eights of
 * those. Its K_LANES teams take turns through the cells, and meet at the end. */

#define LARGEST_VALUE 0x1p16f
#define COLUMNS (8 * N_LANES)

typedef struct {
    Tally sums[M_EACH][8];
    uint spoilt; /* a bit for each head that has met what a tally cannot hold */
} Lane;

/* What a mask hides has no weight, and may be NaN. */
INLINE void add_cell(Lane *lane, const float *weights, float8 value)
{
    uint fits = 1;
    UNROLLED (uint i = 0; i < 8; i++)
        fits &= fabs(PICK_8(value, i)) <= LARGEST_VALUE;
    UNROLLED (uint head = 0; head < M_EACH; head++) {
        if (weights[head] != 0.0f) {
            lane->spoilt |= (uint)(!fits || isnan(weights[head])) << head;
            UNROLLED (uint i = 0; i < 8; i++)
                tally(&lane->sums[head][i], weights[head] * TALLY_SCALE * PICK_8(value, i));
        }
    }
}

INLINE void carry_all(Lane *lane)
{
    UNROLLED (uint head = 0; head < M_EACH; head++)
        UNROLLED (uint i = 0; i < 8; i++)
            carry(&lane->sums[head][i]);
}

KERNEL blend(global const uchar *restrict weights, global const uchar *restrict v,
             global uchar *restrict out, const cln_blending is)
{
    local int2 parts[K_LANES][COLUMNS];
    const uint team = get_local_id(0) / N_LANES, column = get_local_id(0) % N_LANES * 8,
               width = is.v.size[0];
    uint token = is.first_group + get_group_id(0);
    const uint first_column = take_digit(&token, DIV_UP(width, COLUMNS)) * COLUMNS,
               sibling = take_digit(&token, DIV_UP(is.ratio, M_EACH)) * M_EACH,
               kv_head = take_digit(&token, is.v.size[2]),
               own = min(first_column + column, width - 8);
    Lane lane;
    lane.spoilt = 0;
    UNROLLED (uint head = 0; head < M_EACH; head++)
        UNROLLED (uint i = 0; i < 8; i++)
            lane.sums[head][i].high = lane.sums[head][i].low = 0;

    UNROLL_BY(1)
    for (uint cell = team; cell < is.v.size[1]; cell += K_LANES) {
        float of_heads[M_EACH];
        uint is_seen = 0;
        UNROLLED (uint head = 0; head < M_EACH; head++) {
            uint4 at =
                (uint4)(cell, token, kv_head * is.ratio + min(sibling + head, is.ratio - 1), 0);
            of_heads[head] = *(global const float *)(weights + offset_at(is.weights, at));
            is_seen |= of_heads[head] != 0.0f;
        }
        if (is_seen)
            add_cell(
                &lane, of_heads,
                value_unpack_eight(
                    value_fetch_eight(v, offset_at(is.v, (uint4)(0, cell, kv_head, 0)), own), own));
        if ((cell / K_LANES + 1) % TALLIED_AT_ONCE == 0)
            carry_all(&lane);
    }
    carry_all(&lane);

    /* A spoilt part is told by a low half that no carry leaves. */
    UNROLLED (uint head = 0; head < M_EACH; head++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED (uint i = 0; i < 8; i++)
            parts[team][column + i] =
                (int2)(lane.sums[head][i].high,
                       (lane.spoilt >> head) & 1 ? -1 : lane.sums[head][i].low);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = get_local_id(0); i < COLUMNS; i += LANES) {
            int2 sum = 0;
            int lows = 0;
            for (uint other = 0; other < K_LANES; other++)
                sum += parts[other][i], lows |= parts[other][i].y;
            if (first_column + i < width && sibling + head < is.ratio)
                *(global float *)(out +
                                  offset_at(is.out, (uint4)(first_column + i,
                                                            kv_head * is.ratio + sibling + head,
                                                            token, 0))) =
                    lows < 0 ? NAN : total_of(sum.x, sum.y);
        }
    }
}

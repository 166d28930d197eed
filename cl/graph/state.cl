/* A row of a recurrence's state, in the registers of PARTS lanes. They meet to add up DOTS dot
 * products at once. */

#define EACH (4 * DIV_UP(WIDTH / 4, PARTS))
#define PARTS_TOGETHER LESSER(PARTS, DEPTH)
#define ROWS (LANES / PARTS)

/* Rows are whole quads, and aligned to them. */
INLINE uint quad_of(uint i)
{
    return i / 4 * PARTS + get_local_id(0) % PARTS;
}

INLINE bool is_within(uint i)
{
    return i / 4 < WIDTH / 4 / PARTS || quad_of(i) < WIDTH / 4;
}

INLINE float part_of(global const uchar *row, uint i)
{
    float4 quad = is_within(i) ? ((global const float4 *)row)[quad_of(i)] : 0.0f;
    return PICK_4(quad, i);
}

INLINE void add_up(float *dots, local float parts[DOTS][LANES])
{
    UNROLLED (uint d = 0; d < DOTS; d++)
        parts[d][get_local_id(0)] = dots[d];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (uint d = 0; d < DOTS; d++)
        dots[d] = 0.0f;
    UNROLL_BY(1)
    for (uint first = 0; first < PARTS; first += PARTS_TOGETHER) {
        uint at = get_local_id(0) / PARTS * PARTS + first;
        UNROLLED (uint d = 0; d < DOTS; d++)
            UNROLLED (uint part = 0; part < PARTS_TOGETHER; part++)
                dots[d] += (parts[d] + at)[part];
    }
}

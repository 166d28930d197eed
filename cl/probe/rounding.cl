/* Counts the turns in which sums and products come out as invariant numerics need: each rounded by
 * itself, to nearest, with ties to even. No compiler knows that `one` is 1. */

KERNEL probe(global uint *counts, const uint turns)
{
    for (uint turn = 0; turn < turns; turn++) {
        const float one = as_float(as_uint(1.0f) + turns / 1024), large = one * 0x1p24f;
        const float near_one = one + 0x1p-12f, odd = one + 0x1p-23f;
        counts[0] += near_one * near_one - (one + 0x1p-11f) == 0.0f /* it is not fused */
                     && (large + one) - large == 0.0f && (large + 3.0f * one) - large == 4.0f &&
                     odd * 1.5f == 0x1.800004p0f &&
                     (float)(int)(turns / 1024 + 0x1000003) == 0x1.000004p24f;
    }
}

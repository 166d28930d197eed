/* Q5_K: 8 groups of 32. Their scales and minimums, 256 fifth bits, then 256 nibbles. */

#define QUANT_ZERO 0
#define HAS_MINIMUM 1

INLINE Slice decode(Row row, uint block, uint first)
{
    float2 factors = load_group_factors(row, block, first / 32);
    Slice slice;
    slice.bits = load_fields(row, block + 16, 1, 32, first) << 4 |
                 load_fields(row, block + 48, 4, 32, first);
    slice.scale = factors.x;
    slice.minimum = factors.y;
    return slice;
}

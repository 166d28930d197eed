/* Q2_K: 16 groups of 16. A byte for each holds a scale and a minimum; then come 256 2-bit quants,
 * the f16 that multiplies the scales and the f16 that multiplies the minimums. */

#define QUANT_ZERO 0
#define HAS_MINIMUM 1

INLINE Slice decode(Row row, uint block, uint first)
{
    uint bytes = load_field(row, block + first / 16);
    uint2 groups = (uint2)(bytes, bytes >> 8);
    Slice slice;
    slice.bits = load_fields(row, block + 16, 2, 32, first);
    slice.scale = load_half(row, block + 80) * convert_float2(groups & 15);
    slice.minimum = load_half(row, block + 82) * convert_float2(groups >> 4 & 15);
    return slice;
}

/* Q6_K: 16 groups of 16. 256 nibbles, 256 pairs of high bits, a signed byte for the scale of each
 * group, and the f16 that multiplies them. */

#define QUANT_ZERO 32
#define HAS_MINIMUM 0

INLINE Slice decode(Row row, uint block, uint first)
{
    uint bytes = load_field(row, block + 192 + first / 16);
    int2 groups = (int2)(bytes << 24, bytes << 16) >> 24;
    Slice slice;
    slice.bits =
        load_fields(row, block + 128, 2, 32, first) << 4 | load_fields(row, block, 4, 64, first);
    slice.scale = load_half(row, block + 208) * convert_float2(groups);
    return slice;
}

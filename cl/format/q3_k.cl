/* Q3_K: 16 groups of 16. 256 third bits, 256 2-bit quants, the low nibbles of 16 scales, their two
 * high bits, and the f16 that multiplies them. */

#define QUANT_ZERO 4
#define HAS_MINIMUM 0

INLINE Slice decode(Row row, uint block, uint first)
{
    uint group = first / 16;
    uint low = load_field(row, block + 96 + group % 8) >> group / 8 * 4;
    uint high = load_field(row, block + 104 + group % 4) >> group / 4 * 2;
    uint bytes = low & EACH_BYTE(15) | high << 4 & EACH_BYTE(48);
    int2 groups = (int2)(bytes & 63, bytes >> 8 & 63) - 32;
    Slice slice;
    slice.bits =
        load_fields(row, block, 1, 32, first) << 2 | load_fields(row, block + 32, 2, 32, first);
    slice.scale = load_half(row, block + 108) * convert_float2(groups);
    return slice;
}

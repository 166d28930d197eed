/* IQ4_XS: 8 groups of 32. An f16, the two high bits of 8 scales that it multiplies, their low
 * nibbles, then 256 nibbles that index uneven levels. */

#define QUANT_ZERO 128
#define HAS_MINIMUM 0

INLINE Slice decode(Row row, uint block, uint first)
{
    uint group = first / 32;
    uint high = load_field(row, block + 2) >> group * 2 & 3;
    uint low = load_word(row, block + 4) >> group * 4 & 15;
    Slice slice;
    slice.bits = look_up(load_fields(row, block + 8, 4, 16, first), IQ4_LEVELS);
    slice.scale = load_half(row, block) * (float)((int)(high << 4 | low) - 32);
    return slice;
}

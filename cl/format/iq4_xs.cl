/* IQ4_XS: 8 groups of 32. An f16, the two high bits of 8 scales that it multiplies, their low
 * nibbles, then 256 nibbles that index uneven levels. */

#define QUANT_ZERO 128
#define HAS_MINIMUM 0

typedef struct {
    Field scale;
    Field groups_high;
    Field groups_low;
    Quants quants;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.groups_high = read_field(row, block + 2);
    packed.groups_low = read_field(row, block + 4 + first / 64);
    packed.quants = read_quants(row, block + 8, 4, 16, first);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    uint high = bits_of(packed.groups_high) >> first / 32 * 2 & 3;
    uint low = bits_of(packed.groups_low) >> first / 32 % 2 * 4 & 15;
    Slice slice;
    slice.bits = iq4_levels(bytes_of(packed.quants, 0));
    slice.scale = half_of(packed.scale) * (float)((int)(high << 4 | low) - 32);
    return slice;
}

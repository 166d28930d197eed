/* Q3_K: 16 groups of 16. 256 third bits, 256 2-bit quants, the low nibbles of 16 scales, their two
 * high bits, and the f16 that multiplies them. */

#define QUANT_ZERO 4
#define HAS_MINIMUM 0
#define SCALES_SIXTEENS 1

typedef struct {
    Quants high;
    Quants low;
    Field groups_low;
    Field groups_high;
    Field scale;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.high = read_quants(row, block, 1, 32, first);
    packed.low = read_quants(row, block + 32, 2, 32, first);
    packed.groups_low = read_field(row, block + 96 + first / 16 % 8);
    packed.groups_high = read_field(row, block + 104 + first / 16 % 4);
    packed.scale = read_field(row, block + 108);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    uint groups = bitselect(rotated_bits_of(packed.groups_high, 4 - first / 64 * 2),
                            rotated_bits_of(packed.groups_low, 0 - first / 128 * 4), EACH_BYTE(15));
    Slice slice;
    slice.bits = bytes_of(packed.high, 2) | bytes_of(packed.low, 0);
    slice.scale =
        half_of(packed.scale) * convert_float2((int2)(groups & 63, groups >> 8 & 63) - 32);
    return slice;
}

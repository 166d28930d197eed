/* Q2_K: 16 groups of 16. A byte for each holds a scale and a minimum; then come 256 2-bit quants,
 * the f16 that multiplies the scales and the f16 that multiplies the minimums. */

#define QUANT_ZERO 0
#define HAS_MINIMUM 1
#define SCALES_SIXTEENS 1

typedef struct {
    Field groups;
    Quants quants;
    Field scale;
    Field minimum;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.groups = read_field(row, block + first / 16);
    packed.quants = read_quants(row, block + 16, 2, 32, first);
    packed.scale = read_field(row, block + 80);
    packed.minimum = read_field(row, block + 82);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    uint2 groups = (uint2)(bits_of(packed.groups), bits_of(packed.groups) >> 8);
    Slice slice;
    slice.bits = bytes_of(packed.quants, 0);
    slice.scale = half_of(packed.scale) * convert_float2(groups & 15);
    slice.minimum = half_of(packed.minimum) * convert_float2(groups >> 4 & 15);
    return slice;
}

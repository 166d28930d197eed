/* Q5_1: an f16 scale, the least weight as an f16, 32 fifth bits, then 32 nibbles. */

#define QUANT_ZERO 0
#define HAS_MINIMUM 1

typedef struct {
    Field scale;
    Field least;
    Stretch high;
    Quants low;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.least = read_field(row, block + 2);
    packed.high = read_stretch(row, block + 4, 1);
    packed.low = read_quants(row, block + 8, 4, 16, first);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = fifth_bits_of(packed.high, first) | bytes_of(packed.low, 0);
    slice.scale = half_of(packed.scale);
    slice.minimum = -half_of(packed.least);
    return slice;
}

/* Q5_0: an f16 scale, 32 fifth bits, then 32 nibbles. */

#define QUANT_ZERO 16
#define HAS_MINIMUM 0

typedef struct {
    Field scale;
    Stretch high;
    Quants low;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.high = read_stretch(row, block + 2, 1);
    packed.low = read_quants(row, block + 6, 4, 16, first);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = fifth_bits_of(packed.high, first) | bytes_of(packed.low, 0);
    slice.scale = half_of(packed.scale);
    return slice;
}

/* Q1_0: an f16 scale, then 128 bits, which stand for -1 and 1. */

#define QUANT_ZERO 1
#define HAS_MINIMUM 0

typedef struct {
    Field scale;
    Couple bits;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.bits = read_couple(row, block + 2 + first / 32 * 4, 1);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = 2 * bits_to_bytes((Words)words_in(packed.bits).x >> (4 * word_in_group(first)));
    slice.scale = half_of(packed.scale);
    return slice;
}

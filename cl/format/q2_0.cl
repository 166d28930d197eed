/* Q2_0: an f16 scale, then 64 2-bit quants, neighbours in one byte. */

#define QUANT_ZERO 1
#define HAS_MINIMUM 0

typedef struct {
    Field scale;
    Couple quants;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.quants = read_couple(row, block + 2 + first / 32 * 8, 2);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Words bytes = bytes_in(words_in(packed.quants), word_in_group(first)) & 255;
    bytes |= bytes << 12;
    Slice slice;
    slice.bits = (bytes | (bytes << 6)) & EACH_BYTE(3);
    slice.scale = half_of(packed.scale);
    return slice;
}

/* IQ1_M: for each eight weights the low byte of an index, then a nibble with its high bits and the
 * sign of their shift. Four 16-bit fields end it, each with 3-bit scales for four groups of 16 and
 * a nibble of the f16 that multiplies them. */

#define QUANT_ZERO SHIFTED_ZERO
#define HAS_MINIMUM 0
#define SCALES_SIXTEENS 1
#define SCALE_PARTS 8

typedef struct {
    Couple low;
    Field high;
    Couple groups;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.low = read_couple(row, block + first / 32 * 4, 1);
    packed.high = read_field(row, block + 32 + first / 32 * 2);
    packed.groups = read_couple(row, block + 48, 2);
    return packed;
}

INLINE Slice decode(Packed packed, uint first, Book book)
{
    uint2 groups = words_in(packed.groups),
          nibbles = ((groups >> 12) & 15) | ((groups >> 24) & 0xf0);
    uint own = (first < 128 ? groups.x : groups.y) >> (first / 64 % 2 * 16 + first / 32 % 2 * 6);
    Words eight = word_in_group(first) / 2, high = (Words)bits_of(packed.high) >> (4 * eight);
    Words entries = (((Words)words_in(packed.low).x >> (8 * eight)) & 255) | ((high & 7) << 8);
    Slice slice;
    slice.bits = shifted_trits(book, entries, high >> 3, first);
    slice.scale = widen_half(nibbles.x | (nibbles.y << 8)) * odd_scales(own, 3, first) * 0.125f;
    return slice;
}

/* IQ1_S: an f16; the low byte of an index for each eight weights; then 16 bits for each 32: three
 * high bits for each index, three of scale, and the sign of their shift. */

#define QUANT_ZERO SHIFTED_ZERO
#define HAS_MINIMUM 0
#define SCALE_PARTS 8

typedef struct {
    Field scale;
    Couple low;
    Field group;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.low = read_couple(row, block + 2 + first / 32 * 4, 1);
    packed.group = read_field(row, block + 34 + first / 32 * 2);
    return packed;
}

INLINE Slice decode(Packed packed, uint first, Book book)
{
    uint group = bits_of(packed.group);
    Words eight = word_in_group(first) / 2;
    Words entries = (((Words)words_in(packed.low).x >> (8 * eight)) & 255) |
                    ((((Words)group >> (3 * eight)) & 7) << 8);
    Slice slice;
    slice.bits = shifted_trits(book, entries, (Words)group >> 15, first);
    slice.scale = half_of(packed.scale) * (float)(2 * ((group >> 12) & 7) + 1) * 0.125f;
    return slice;
}

/* IQ3_S: an f16; for each four weights the low byte of an index, then its high bit; 256 signs; and
 * a nibble of scale for each 32. */

#define QUANT_ZERO SIGNED_ZERO
#define HAS_MINIMUM 0

typedef struct {
    Field scale;
    Couple low;
    Field high;
    Couple signs;
    Field groups;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.low = read_couple(row, block + 2 + first / 32 * 8, 2);
    packed.high = read_field(row, block + 66 + first / 32);
    packed.signs = read_couple(row, block + 74 + first / 32 * 4, 1);
    packed.groups = read_field(row, block + 106 + first / 64);
    return packed;
}

INLINE Slice decode(Packed packed, uint first, Book book)
{
    Words word = word_in_group(first);
    Words low = bytes_in(words_in(packed.low), word & 4),
          high = bits_to_bytes((Words)bits_of(packed.high) >> (word & 4));
    Words up = 8 - word % 2 * 8; /* two indices are put together at once */
    Words entries = (odd_bytes(low << up, high << up) >> ((word & 2) * 8)) & 0xffff;
    Words negative = negatives((Words)words_in(packed.signs).x >> (word / 2 * 8), 8, first);
    uint group = (bits_of(packed.groups) >> (first / 32 % 2 * 4)) & 15;
    Slice slice;
    /* Every level is odd, so flipping all its bits but the lowest negates it. */
    slice.bits = look_up_words(book, entries) ^ (negative & EACH_BYTE(2u * SIGNED_ZERO - 2));
    slice.scale = half_of(packed.scale) * (float)(2 * group + 1);
    return slice;
}

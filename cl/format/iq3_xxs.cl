/* IQ3_XXS: an f16; a byte that indexes each four weights; then for each 32 a word, with 7 bits of
 * signs for each eight and a nibble of scale. */

#define QUANT_ZERO SIGNED_ZERO
#define HAS_MINIMUM 0
#define SCALE_PARTS 8

typedef struct {
    Field scale;
    Couple entries;
    Couple group;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.entries = read_couple(row, block + 2 + first / 32 * 8, 2);
    packed.group = read_couple(row, block + 66 + first / 32 * 4, 1);
    return packed;
}

INLINE Slice decode(Packed packed, uint first, Book book)
{
    uint group = words_in(packed.group).x;
    Words word = word_in_group(first);
    Slice slice;
    slice.bits = with_signs(look_up_words(book, bytes_in(words_in(packed.entries), word) & 255),
                            (Words)group >> (word / 2 * 7), 7, first);
    slice.scale = half_of(packed.scale) * (float)(2 * (group >> 28) + 1) * 0.25f;
    return slice;
}

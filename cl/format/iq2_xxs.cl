/* IQ2_XXS: an f16, then 8 groups of 32. Each has four bytes that index eights of weights, 7 bits of
 * signs for each eight, and a nibble of scale. */

#define QUANT_ZERO SIGNED_ZERO
#define HAS_MINIMUM 0
#define SCALE_PARTS 8

typedef struct {
    Field scale;
    Couple group;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.group = read_couple(row, block + 2 + first / 32 * 8, 2);
    return packed;
}

INLINE Slice decode(Packed packed, uint first, Book book)
{
    uint2 group = words_in(packed.group);
    Words eight = word_in_group(first) / 2;
    Slice slice;
    slice.bits = with_signs(look_up_eights(book, ((Words)group.x >> (8 * eight)) & 255, first),
                            (Words)group.y >> (7 * eight), 7, first);
    slice.scale = half_of(packed.scale) * (float)(2 * (group.y >> 28) + 1) * 0.125f;
    return slice;
}

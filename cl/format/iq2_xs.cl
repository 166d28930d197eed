/* IQ2_XS: an f16; 16 bits for each eight weights, of which 9 index them and 7 are signs; then a
 * nibble of scale for each 16. */

#define QUANT_ZERO SIGNED_ZERO
#define HAS_MINIMUM 0
#define SCALES_SIXTEENS 1
#define SCALE_PARTS 8

typedef struct {
    Field scale;
    Couple codes;
    Field groups;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.codes = read_couple(row, block + 2 + first / 32 * 8, 2);
    packed.groups = read_field(row, block + 66 + first / 32);
    return packed;
}

INLINE Slice decode(Packed packed, uint first, Book book)
{
    Words codes = bytes_in(words_in(packed.codes), word_in_group(first) & 6);
    Slice slice;
    slice.bits = with_signs(look_up_eights(book, codes & 511, first), codes >> 9, 7, first);
    slice.scale = half_of(packed.scale) * odd_scales(bits_of(packed.groups), 4, first) * 0.125f;
    return slice;
}

/* IQ2_S: an f16; for each eight weights the low byte of an index, then a byte of signs, then two
 * high bits; and a nibble of scale for each 16. */

#define QUANT_ZERO SIGNED_ZERO
#define HAS_MINIMUM 0
#define SCALES_SIXTEENS 1
#define SCALE_PARTS 8

typedef struct {
    Field scale;
    Couple low;
    Couple signs;
    Field high;
    Field groups;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.low = read_couple(row, block + 2 + first / 32 * 4, 1);
    packed.signs = read_couple(row, block + 34 + first / 32 * 4, 1);
    packed.high = read_field(row, block + 66 + first / 32);
    packed.groups = read_field(row, block + 74 + first / 32);
    return packed;
}

INLINE Slice decode(Packed packed, uint first, Book book)
{
    Words eight = word_in_group(first) / 2;
    Words entries = (((Words)words_in(packed.low).x >> (8 * eight)) & 255) |
                    (((Words)bits_of(packed.high) << (8 - 2 * eight)) & 0x300);
    Slice slice;
    slice.bits = with_signs(look_up_eights(book, entries, first),
                            (Words)words_in(packed.signs).x >> (8 * eight), 8, first);
    slice.scale = half_of(packed.scale) * odd_scales(bits_of(packed.groups), 4, first) * 0.125f;
    return slice;
}

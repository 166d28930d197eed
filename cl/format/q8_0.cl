/* Q8_0: an f16 scale, then 32 signed bytes. */

#define QUANT_ZERO 128
#define HAS_MINIMUM 0

typedef struct {
    Field scale;
    Stretch quants;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.quants = read_stretch(row, block + 2 + first, WORDS);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = words_of(packed.quants) ^ EACH_BYTE(128);
    slice.scale = half_of(packed.scale);
    return slice;
}

/* Q8_0: an f16 scale, then 32 signed bytes. */

#define QUANT_ZERO 128
#define HAS_MINIMUM 0

INLINE Slice decode(Row row, uint block, uint first)
{
    Slice slice;
    slice.bits = load_words(row, block + 2 + first, WORDS) ^ EACH_BYTE(128);
    slice.scale = load_half(row, block);
    return slice;
}

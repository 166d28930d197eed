/* IQ4_NL: an f16 scale, then 32 nibbles that index uneven levels. */

#define QUANT_ZERO 128
#define HAS_MINIMUM 0

INLINE Slice decode(Row row, uint block, uint first)
{
    Slice slice;
    slice.bits = look_up(load_fields(row, block + 2, 4, 16, first), IQ4_LEVELS);
    slice.scale = load_half(row, block);
    return slice;
}

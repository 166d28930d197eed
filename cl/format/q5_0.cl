/* Q5_0: an f16 scale, 32 fifth bits, then 32 nibbles. */

#define QUANT_ZERO 16
#define HAS_MINIMUM 0

INLINE Slice decode(Row row, uint block, uint first)
{
    Slice slice;
    slice.bits = load_five_bits(row, block + 2, first);
    slice.scale = load_half(row, block);
    return slice;
}

/* Q4_0: an f16 scale, then 32 nibbles. */

#define QUANT_ZERO 8
#define HAS_MINIMUM 0

INLINE Slice decode(Row row, uint block, uint first)
{
    Slice slice;
    slice.bits = load_fields(row, block + 2, 4, 16, first);
    slice.scale = load_half(row, block);
    return slice;
}

/* Q4_1: an f16 scale, the least weight as an f16, then 32 nibbles. */

#define QUANT_ZERO 0
#define HAS_MINIMUM 1

INLINE Slice decode(Row row, uint block, uint first)
{
    Slice slice;
    slice.bits = load_fields(row, block + 4, 4, 16, first);
    slice.scale = load_half(row, block);
    slice.minimum = -load_half(row, block + 2);
    return slice;
}

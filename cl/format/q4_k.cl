/* Q4_K: 8 groups of 32. Their scales and minimums, then 256 nibbles. */

#define QUANT_ZERO 0
#define HAS_MINIMUM 1
#define HAS_HEAD 1

typedef struct {
    Head head;
    Quants quants;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.head = read_head(row, block);
    packed.quants = read_quants(row, block + 16, 4, 32, first);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    float2 factors = factors_of(packed.head, first / 32);
    Slice slice;
    slice.bits = bytes_of(packed.quants, 0);
    slice.scale = factors.x;
    slice.minimum = factors.y;
    return slice;
}

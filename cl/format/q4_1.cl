/* Q4_1: an f16 scale, the least weight as an f16, then 32 nibbles. */

#define QUANT_ZERO 0
#define HAS_MINIMUM 1

typedef struct {
    Field scale;
    Field least;
    Quants quants;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.least = read_field(row, block + 2);
    packed.quants = read_quants(row, block + 4, 4, 16, first);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = bytes_of(packed.quants, 0);
    slice.scale = half_of(packed.scale);
    slice.minimum = -half_of(packed.least);
    return slice;
}

/* TQ2_0: 256 2-bit quants, then an f16 scale. */

#define QUANT_ZERO 1
#define HAS_MINIMUM 0

typedef struct {
    Quants quants;
    Field scale;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.quants = read_quants(row, block, 2, 32, first);
    packed.scale = read_field(row, block + 64);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = bytes_of(packed.quants, 0);
    slice.scale = half_of(packed.scale);
    return slice;
}

/* IQ4_NL: an f16 scale, then 32 nibbles that index uneven levels. */

#define QUANT_ZERO 128
#define HAS_MINIMUM 0

typedef struct {
    Field scale;
    Quants quants;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scale = read_field(row, block);
    packed.quants = read_quants(row, block + 2, 4, 16, first);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = iq4_levels(bytes_of(packed.quants, 0));
    slice.scale = half_of(packed.scale);
    return slice;
}

/* MXFP4: a byte of exponent, then 32 E2M1 floats. Doubled, those are whole numbers; the scale is
 * halved to match. */

#define QUANT_ZERO 16
#define HAS_MINIMUM 0

typedef struct {
    Field exponent;
    Quants quants;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.exponent = read_field(row, block);
    packed.quants = read_quants(row, block + 1, 4, 16, first);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    uint exponent = bits_of(packed.exponent) & 255;
    Slice slice;
    slice.bits = e2m1_levels(bytes_of(packed.quants, 0));
    slice.scale = as_float(exponent < 2 ? 0x00200000u << exponent : (exponent - 1) << 23);
    return slice;
}

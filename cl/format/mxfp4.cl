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

/* Codes 0 to 7 stand for 0, 1, 2, 3, 4, 6, 8, 12, and bit 3 for the sign. */
INLINE Words doubled(Words codes)
{
    Words beyond_four = codes & (codes >> 2 & EACH_BYTE(1)) * 3;
    Words size = (codes & EACH_BYTE(7)) + beyond_four + (beyond_four & beyond_four << 1);
    Words negative = codes >> 3 & EACH_BYTE(1);
    return ((size | EACH_BYTE(16)) ^ negative * 31) + negative;
}

INLINE Slice decode(Packed packed, uint first)
{
    uint exponent = bits_of(packed.exponent) & 255;
    Slice slice;
    slice.bits = doubled(bytes_of(packed.quants, 0));
    slice.scale = as_float(exponent < 2 ? 0x00200000u << exponent : (exponent - 1) << 23);
    return slice;
}

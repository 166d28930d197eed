/* Q6_K: 16 groups of 16. 256 nibbles, 256 pairs of high bits, a signed byte for the scale of each
 * group, and the f16 that multiplies them. */

#define QUANT_ZERO 32
#define HAS_MINIMUM 0
#define SCALES_SIXTEENS 1

typedef struct {
    Quants low;
    Quants high;
    SignedScales groups;
    Field scale;
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.low = read_quants(row, block, 4, 64, first);
    packed.high = read_quants(row, block + 128, 2, 32, first);
    packed.groups = read_signed_scales(row, block + 192, first);
    packed.scale = read_field(row, block + 208);
    return packed;
}

INLINE Slice decode(Packed packed, uint first)
{
    Slice slice;
    slice.bits = bytes_of(packed.high, 4) | bytes_of(packed.low, 0);
    slice.scale = signed_scales_of(packed.groups, half_of(packed.scale), first);
    return slice;
}

/* NVFP4: 4 groups of 16. An unsigned E4M3 scale for each, then for each 8 bytes of E2M1 floats.
 * Doubled, those are whole numbers; the scale is halved to match. */

#define QUANT_ZERO 16
#define HAS_MINIMUM 0
#define SCALES_SIXTEENS 1

typedef struct {
    Field scales;
    Couple quants[DIV_UP(SLICE, 16)];
} Packed;

INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    packed.scales = read_field(row, block + first / 16);
    UNROLLED (uint i = 0; i < DIV_UP(SLICE, 16); i++)
        packed.quants[i] = read_couple(row, block + 4 + (first / 16 + i) * 8, 2);
    return packed;
}

/* ggml takes the byte for NaN as zero. */
INLINE float halved_scale(uint byte)
{
    return widen_half(((byte & 255) == 127 ? 0 : byte & 127) << 7) * 128.0f;
}

/* r600's compiler would make a choice an index, and crash on that. */
INLINE uint one_of(uint2 words, uint index)
{
    return bitselect(words.x, words.y, 0 - index % 2);
}

INLINE Slice decode(Packed packed, uint first)
{
#define STORED(i) one_of(words_in(packed.quants[i / 4]), WORDS == 1 ? first / 4 : i)
    Words codes = FOR_WORDS(STORED) >> (word_in_group(first) / 2 % 2 * 4);
    Slice slice;
    slice.bits = e2m1_levels(codes & EACH_BYTE(15));
    slice.scale =
        (float2)(halved_scale(bits_of(packed.scales)), halved_scale(bits_of(packed.scales) >> 8));
    return slice;
}

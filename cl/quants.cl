/* What a quantized format defines, and the pieces that formats share.
 *
 *     QUANT_ZERO     the quant that stands for zero
 *     HAS_MINIMUM    whether blocks subtract a minimum
 *     Slice decode(Row row, uint block, uint first)
 *
 * `block` is the block's address in the row, and `first` is the index in the block of the slice's
 * first weight, a multiple of SLICE. A weight is scale * (quant - QUANT_ZERO) - minimum. */

typedef struct {
    Words bits;            /* one quant in each byte */
    float2 scale, minimum; /* for the first sixteen weights, and for the rest */
} Slice;

#define EACH_BYTE(value) ((value)*0x01010101u)

/* A slice of an array of `bits`-wide fields, one to a byte. GGUF packs the lowest bits of `span`
 * bytes in turn, then the next bits of the same bytes, and so on before the next `span` bytes. */
INLINE Words load_fields(Row row, uint at, uint bits, uint span, uint first)
{
    uint per_span = span * 8 / bits;
    uint address = at + first / per_span * span + first % span;
    Words shift = first % per_span / span * bits + WORD_INDEX * 4 / span * bits;
    return load_words(row, address, LESSER(WORDS, span / 4)) >> shift & EACH_BYTE((1u << bits) - 1);
}

/* 32 fifth bits, then 32 nibbles. The product moves four neighbouring bits to bit 4 of each byte.
 */
INLINE Words load_five_bits(Row row, uint at, uint first)
{
    Words fifths = (Words)load_word(row, at) >> (first + WORD_INDEX * 4) & 15;
    return fifths * 0x02040810u & EACH_BYTE(16) | load_fields(row, at + 4, 4, 16, first);
}

/* The scale and the minimum of a group of 32, from the 16 bytes that open Q4_K and Q5_K: two f16,
 * four 6-bit scales, four 6-bit minimums, and four more of each in nibbles and the spare bits. */
INLINE float2 load_group_factors(Row row, uint block, uint group)
{
    uint4 head = load_four_words(row, block);
    uint3 bytes = head.yzw >> group % 4 * 8;
    uint2 late = (uint2)(bytes.z, bytes.z >> 4) & 15 | bytes.xy >> 2 & 48;
    uint2 factors = group < 4 ? bytes.xy & 63 : late;
    return (float2)(half_to_float(head.x), half_to_float(head.x >> 16)) * convert_float2(factors);
}

/* Replaces each byte, 0 to 15, by one of 16 levels from -128 to 127, plus 128. A tree of selections
 * serves four bytes at once and touches no memory. */
INLINE Words look_up(Words nibbles, int16 levels)
{
    union {
        int8 all;
        int at[8];
    } even = {levels.even}, odd = {levels.odd};
    Words choices[8];
    UNROLLED (uint i = 0; i < 8; i++)
        choices[i] = EACH_BYTE((uint)(even.at[i] + 128)) +
                     (nibbles & EACH_BYTE(1)) * (uint)(odd.at[i] - even.at[i]);
    UNROLLED (uint bit = 1; bit < 4; bit++) {
        Words mask = (nibbles >> bit & EACH_BYTE(1)) * 255;
        UNROLLED (uint i = 0; i < 4; i++)
            if (i < 8u >> bit)
                choices[i] = bitselect(choices[2 * i], choices[2 * i + 1], mask);
    }
    return choices[0];
}

#define IQ4_LEVELS (int16)(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)

/* What a quantized format defines, and the pieces that formats share.
 *
 *     QUANT_ZERO     the quant that stands for zero
 *     HAS_MINIMUM    whether blocks subtract a minimum
 *     Packed         the words that hold one slice and its scales
 *     Packed fetch(Row row, uint block, uint first)
 *     Slice decode(Packed packed, uint first)
 *
 * One with a codebook takes a `Book` as well. One whose scales are fractions of its f16 defines
 * SCALE_PARTS, a power of two that makes them whole. One with a scale for each 16 weights defines
 * SCALES_SIXTEENS.
 *
 * `block` is the block's address in the row, and `first` is the index in the block of the slice's
 * first weight, a multiple of SLICE. A weight is scale * (quant - QUANT_ZERO) - minimum. */

typedef struct UNPADDED {
    Words bits;            /* one quant in each byte */
    float2 scale, minimum; /* for the first sixteen weights, and for the rest */
} Slice;

/* A slice of an array of `width`-bit quants. GGUF packs the lowest bits of `span` bytes in turn,
 * then the next bits of the same bytes, and so on before the next `span` bytes. */
typedef struct {
    Stretch stretch;
    uint shift, width, span;
} Quants;

/* A slice must lie in one span, or fill it: smaller spans are for `Couple`. */
#define read_quants(row, at, width, span, first)                                                   \
    read_spans(row, at, width, sizeof(char[(span) >= 16 ? (span) : -1]), first)

INLINE Quants read_spans(Row row, uint at, uint width, uint span, uint first)
{
    uint per_span = span * 8 / width;
    Stretch stretch =
        read_stretch(row, at + first / per_span * span + first % span, LESSER(WORDS, span / 4));
    Quants quants = {stretch, first % per_span / span * width, width, span};
    return quants;
}

/* One quant in each byte, from bit `lowest` up. */
INLINE Words bytes_of(Quants quants, uint lowest)
{
    Words shift = quants.shift + WORD_INDEX * 4 / quants.span * quants.width;
    uint mask = EACH_BYTE((1u << quants.width) - 1);
#if SIMD
    return (words_of(quants.stretch) >> shift & mask) << lowest;
#else
    return rotated_words_of(quants.stretch, lowest - shift) & mask << lowest;
#endif
}

/* Which of the eight words of a group of 32 the slice's are. */
INLINE Words word_in_group(uint first)
{
    return first % 32 / 4 + WORD_INDEX;
}

/* Of eight bytes, those from each index on. */
INLINE Words bytes_in(uint2 words, Words index)
{
    return bitselect((Words)words.x, (Words)words.y, 0 - index / 4) >> (index % 4 * 8);
}

/* The low four bits, one in each byte. */
INLINE Words bits_to_bytes(Words bits)
{
    return ((bits & 15) * 0x00204081u) & EACH_BYTE(1);
}

/* From a word with a bit for each of 32 quants, the slice's bits as bit 4 of each byte. */
INLINE Words fifth_bits_of(Stretch stretch, uint first)
{
    return (words_of(stretch) >> (first + WORD_INDEX * 4) & 15) * 0x02040810u & EACH_BYTE(16);
}

/* The 16 bytes that open Q4_K and Q5_K. */
typedef struct UNPADDED {
    uint4 low;
    uint last, shift;
} Head;

INLINE Head read_head(Row row, uint block)
{
    uint last = BLOCK_ALIGN >= 4 ? 0 : read_field(row, block + 15).word;
    Head head = {read_four_words(row, block), last, bits_before(row, block)};
    return head;
}

/* A head is two f16, four 6-bit scales, four 6-bit minimums, and four more of each, made of nibbles
 * and of the first four's spare bits. */
INLINE uint4 words_of_head(Head head)
{
    uint4 high = (uint4)(head.low.yzw, head.last);
    return head.shift ? bitselect(head.low >> 16, high << 16, (uint4)0xffff0000u) : head.low;
}

#if SIMD
/* The scales of all eight groups of 32, and then their minimums. */
INLINE float16 all_factors_of(Head head)
{
    uint4 words = words_of_head(head);
    uint2 early = words.yz & EACH_BYTE(63);
    uint2 late = (uint2)(words.w, words.w >> 4) & EACH_BYTE(15) | words.yz >> 2 & EACH_BYTE(48);
    return (float16)(widen_half(words.x) * convert_float8(as_uchar8((uint2)(early.x, late.x))),
                     widen_half(words.x >> 16) *
                         convert_float8(as_uchar8((uint2)(early.y, late.y))));
}
#endif

/* The scale and the minimum of one group. */
INLINE float2 factors_of(Head head, uint group)
{
#if SIMD
    float16 all = all_factors_of(head);
    return (float2)(float_at(all.lo, group), float_at(all.hi, group));
#else
    uint4 words = words_of_head(head);
    uint4 bytes = words >> group % 4 * 8;
    uint2 late = (uint2)(bytes.w, bytes.w >> 4) & 15 | bytes.yz >> 2 & 48;
    uint2 factors = group < 4 ? bytes.yz & 63 : late;
    return (float2)(widen_half(words.x), widen_half(words.x >> 16)) * convert_float2(factors);
#endif
}

/* Of a signed byte for each 16 weights, those of a slice. A CPU again takes eight at once. */
#if SIMD
typedef Couple SignedScales;

INLINE SignedScales read_signed_scales(Row row, uint at, uint first)
{
    return read_couple(row, at + first / 128 * 8, 2);
}

INLINE float2 signed_scales_of(SignedScales read, float factor, uint first)
{
    float8 scales = factor * convert_float8(as_char8(words_in(read)));
    return (float2)(float_at(scales, first / 16), float_at(scales, first / 16 + 1));
}
#else
typedef Field SignedScales;

INLINE SignedScales read_signed_scales(Row row, uint at, uint first)
{
    return read_field(row, at + first / 16);
}

INLINE float2 signed_scales_of(SignedScales read, float factor, uint first)
{
    return factor * convert_float2((int2)(bits_of(read) << 24, bits_of(read) << 16) >> 24);
}
#endif

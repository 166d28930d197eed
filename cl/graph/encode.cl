/* Quantizes a block of 32 to a type, one of those that a cache may have. Blocks are aligned to two
 * bytes. Scales and rounding are ggml's, so that a saved cache means the same on any backend. */

#define BLOCK 32
#define HAS_LEAST(type) (type == CLN_Q4_1 || type == CLN_Q5_1)
#define HAS_FIFTH_BITS(type) (type == CLN_Q5_0 || type == CLN_Q5_1)

typedef struct {
    float least, greatest, extreme; /* the last is the one furthest from zero */
} Range;

/* A head waits in local memory, and a copy's source may have any type and stride. */
#if STAGED_WIDTH
typedef local const float *Unencoded;

INLINE float take_value(Unencoded *from)
{
    return *(*from)++;
}

INLINE Unencoded second_half(Unencoded block)
{
    return block + BLOCK / 2;
}
#else
typedef struct {
    global const uchar *next;
    uint stride, type;
} Unencoded;

INLINE float take_value(Unencoded *from)
{
    from->next += from->stride;
    return settled(load_value(from->next - from->stride, from->type));
}

INLINE Unencoded second_half(Unencoded block)
{
    Unencoded rest = {block.next + BLOCK / 2 * block.stride, block.stride, block.type};
    return rest;
}
#endif

INLINE Range range_of(Unencoded values)
{
    Unencoded from = values;
    float opening = take_value(&from);
    Range range = {opening, opening, opening};
    UNROLL_BY(BLOCK)
    for (uint i = 1; i < BLOCK; i++) {
        float value = take_value(&from);
        range.least = fmin(range.least, value);
        range.greatest = fmax(range.greatest, value);
        range.extreme = fabs(value) > fabs(range.extreme) ? value : range.extreme;
    }
    return range;
}

/* How a block's values become its quants. */
typedef struct {
    float scale, factor, origin;
    float products, squares; /* from which IQ4_NL's scale is fitted */
} Coder;

#define LEVEL_COUNT(type) (HAS_FIFTH_BITS(type) ? 32 : 16)

INLINE Coder coder_for(Range range, uint type)
{
    Coder coder = {0.0f, 0.0f, HAS_LEAST(type) ? range.least : 0.0f, 0.0f, 0.0f};
    if (type == CLN_Q8_0) {
        coder.scale = divide(fabs(range.extreme), 127.0f);
        coder.factor = quotient(127.0f, fabs(range.extreme));
    } else if (type == CLN_IQ4_NL) {
        coder.factor = quotient((IQ4_LEVELS).s0, range.extreme);
    } else {
        coder.scale = HAS_LEAST(type)
                          ? quotient(range.greatest - range.least, LEVEL_COUNT(type) - 1)
                          : range.extreme * (-2.0f / LEVEL_COUNT(type));
        coder.factor = quotient(1.0f, coder.scale);
    }
    return coder;
}

INLINE uint to_even_level(const Coder *coder, float value, uint type)
{
#pragma OPENCL FP_CONTRACT OFF
    float zero = HAS_LEAST(type) ? 0.5f : LEVEL_COUNT(type) / 2 + 0.5f;
    return min((uint)((value - coder->origin) * coder->factor + zero), LEVEL_COUNT(type) - 1u);
}

/* The scale is then fitted to the levels chosen, with more weight on the large values. */
INLINE uint to_iq4_level(Coder *coder, float value)
{
    const float16 levels = convert_float16(IQ4_LEVELS);
    const float16 bounds = (levels + levels.s00123456789abcde) * 0.5f;
    float level = levels.s0;
    uint quant = 0;
    UNROLLED (uint code = 1; code < 16; code++)
        if (value * coder->factor >= PICK_16(bounds, code))
            quant = code, level = PICK_16(levels, code);
    coder->products += value * value * level * value;
    coder->squares += value * value * level * level;
    return quant;
}

INLINE uint quant_of(Coder *coder, float value, uint type)
{
    if (type == CLN_Q8_0)
        return (int)rint(value * coder->factor) & 255;
    return type == CLN_IQ4_NL ? to_iq4_level(coder, value) : to_even_level(coder, value, type);
}

/* Each value is read twice, which spares 32 registers. Neighbours share a word, and a byte of
 * nibbles has values half a block apart. */
INLINE void encode(Unencoded values, uint type, global ushort *block)
{
    Coder coder = coder_for(range_of(values), type);
    global ushort *fifths = block + 1 + HAS_LEAST(type),
                  *quants = fifths + 2 * HAS_FIFTH_BITS(type);
    Unencoded from = values, later = second_half(values);
    uint fifth_bits = 0;
    UNROLL_BY(8)
    for (uint first = 0; first < BLOCK / 2; first += 2) {
        uint four = 0;
        UNROLLED (uint i = 0; i < 4; i++) {
            uint at = first + i % 2 + i / 2 * (BLOCK / 2);
            uint quant = quant_of(&coder, i < 2 ? take_value(&from) : take_value(&later), type);
            four |= quant << (8 * i);
            fifth_bits |= (quant >> 4) << at;
        }
        if (type == CLN_Q8_0)
            quants[first / 2] = four, quants[first / 2 + BLOCK / 4] = four >> 16;
        else
            quants[first / 2] = (four & 0x0f0fu) | ((four >> 12) & 0xf0f0u);
    }
    if (type == CLN_IQ4_NL)
        coder.scale = coder.squares > 0.0f ? divide(coder.products, coder.squares) : 0.0f;
    block[0] = float_to_half(coder.scale);
    if (HAS_LEAST(type))
        block[1] = float_to_half(coder.origin);
    if (HAS_FIFTH_BITS(type))
        fifths[0] = fifth_bits, fifths[1] = fifth_bits >> 16;
}

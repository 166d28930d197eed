/* Quantizes a block of 32 to a type, one of those that a cache may have. Blocks are aligned to two
 * bytes. Scales and rounding are ggml's, so that a saved cache means the same on any backend. */

#define BLOCK 32
#define HAS_LEAST(type) (type == CLN_Q4_1 || type == CLN_Q5_1)
#define HAS_FIFTH_BITS(type) (type == CLN_Q5_0 || type == CLN_Q5_1)

typedef struct {
    float least, greatest, extreme; /* the last is the one furthest from zero */
} Range;

INLINE Range range_of(const float *values)
{
    Range range = {values[0], values[0], values[0]};
    UNROLLED (uint i = 1; i < BLOCK; i++) {
        range.least = fmin(range.least, values[i]);
        range.greatest = fmax(range.greatest, values[i]);
        range.extreme = fabs(values[i]) > fabs(range.extreme) ? values[i] : range.extreme;
    }
    return range;
}

/* Rounded as a CPU would, since the last bit decides a tie. 0 for a divisor of 0. */
INLINE float quotient(float dividend, float divisor)
{
    float rough = dividend / divisor;
    return divisor != 0.0f ? rough + fma(-rough, divisor, dividend) / divisor : 0.0f;
}

/* Each of these three gives the scale. */
INLINE float to_bytes(const float *values, Range range, uint *quants)
{
    float factor = quotient(127.0f, fabs(range.extreme));
    UNROLLED (uint i = 0; i < BLOCK; i++)
        quants[i] = (int)rint(values[i] * factor) & 255;
    return fabs(range.extreme) / 127.0f;
}

INLINE float to_even_levels(const float *values, Range range, uint type, uint *quants)
{
#pragma OPENCL FP_CONTRACT OFF
    const int levels = HAS_FIFTH_BITS(type) ? 32 : 16;
    float scale = HAS_LEAST(type) ? quotient(range.greatest - range.least, levels - 1)
                                  : range.extreme * (-2.0f / levels);
    float factor = quotient(1.0f, scale);
    float origin = HAS_LEAST(type) ? range.least : 0.0f,
          zero = HAS_LEAST(type) ? 0.5f : levels / 2 + 0.5f;
    UNROLLED (uint i = 0; i < BLOCK; i++)
        quants[i] = min((uint)((values[i] - origin) * factor + zero), levels - 1u);
    return scale;
}

/* The scale is then fitted to the levels chosen, with more weight on the large values. */
INLINE float to_iq4_levels(const float *values, Range range, uint *quants)
{
    const float16 levels = convert_float16(IQ4_LEVELS);
    const float16 bounds = (levels + levels.s00123456789abcde) / 2.0f;
    float factor = quotient(levels.s0, range.extreme), products = 0.0f, squares = 0.0f;
    UNROLLED (uint i = 0; i < BLOCK; i++) {
        float level = levels.s0;
        quants[i] = 0;
        UNROLLED (uint code = 1; code < 16; code++)
            if (values[i] * factor >= PICK_16(bounds, code))
                quants[i] = code, level = PICK_16(levels, code);
        products += values[i] * values[i] * level * values[i];
        squares += values[i] * values[i] * level * level;
    }
    return squares > 0.0f ? products / squares : 0.0f;
}

INLINE void encode(const float *values, uint type, global ushort *block)
{
    Range range = range_of(values);
    uint quants[BLOCK], fifth_bits = 0;
    *block++ = float_to_half(type == CLN_Q8_0     ? to_bytes(values, range, quants)
                             : type == CLN_IQ4_NL ? to_iq4_levels(values, range, quants)
                                                  : to_even_levels(values, range, type, quants));
    if (HAS_LEAST(type))
        *block++ = float_to_half(range.least);
    if (HAS_FIFTH_BITS(type)) {
        UNROLLED (uint i = 0; i < BLOCK; i++)
            fifth_bits |= (quants[i] >> 4) << i;
        *block++ = fifth_bits;
        *block++ = fifth_bits >> 16;
    }
    if (type != CLN_Q8_0)
        UNROLLED (uint i = 0; i < BLOCK / 2; i++)
            quants[i] = (quants[i] & 15) | (quants[i + BLOCK / 2] & 15) << 4;
    UNROLLED (uint i = 0; i < BLOCK; i += 2)
        if (i < BLOCK / 2 || type == CLN_Q8_0)
            *block++ = quants[i] | quants[i + 1] << 8;
}

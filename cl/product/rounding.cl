/* Rounding sixteen activations, a run, to whole numbers that share a scale. */

#define RUN 16

/* Adding this to a small number leaves it, rounded, in the low bits of the sum. */
#define ROUNDER 0x1.8p23f

INLINE float16 x_run(const Product *p, XRow row, uint first, bool whole)
{
    return (float16)(x_quad(p, row, first, whole), x_quad(p, row, first + 4, whole),
                     x_quad(p, row, first + 8, whole), x_quad(p, row, first + 12, whole));
}

INLINE float16 norm_run(const Product *p, uint first)
{
#define NORM_QUAD(i) norm_quad(p, first + 4 * i)
    return (float16)(LIST_4(NORM_QUAD));
}

INLINE float16 weigh_run(float16 x, float16 weights, float *squares)
{
    if (!NORMED)
        return x;
    return (float16)(weigh_quad(x.lo.lo, weights.lo.lo, squares),
                     weigh_quad(x.lo.hi, weights.lo.hi, squares),
                     weigh_quad(x.hi.lo, weights.hi.lo, squares),
                     weigh_quad(x.hi.hi, weights.hi.hi, squares));
}

/* Quad by quad, which takes fewer registers than two whole runs. */
INLINE float16 weighed_run(const Product *p, XRow row, uint first, float *squares)
{
    if (!NORMED)
        return x_run(p, row, first, true);
    float4 quads[4];
    UNROLLED (uint i = 0; i < 4; i++)
        quads[i] = weigh_quad(x_quad(p, x_advance(p, row, first), 4 * i, true),
                              norm_quad(p, first + 4 * i), squares);
    return (float16)(quads[0], quads[1], quads[2], quads[3]);
}

/* The bits of the largest size, in whose order NaN comes last. */
INLINE uint largest_bits(float16 x)
{
    uint8 eight = max(as_uint8(fabs(x.lo)), as_uint8(fabs(x.hi)));
    uint4 four = max(eight.lo, eight.hi);
    return max(max(four.x, four.y), max(four.z, four.w));
}

/* In fours, since Zink in Mesa 25.0 dies on a vector of sixteen bytes. */
INLINE uint4 bytes_from(uint16 words)
{
#define PACKED(four) as_uint(convert_uchar4(four))
    return (uint4)(PACKED(words.lo.lo), PACKED(words.lo.hi), PACKED(words.hi.lo),
                   PACKED(words.hi.hi));
}

/* The power of two that takes the largest value to just under 2^bits, or as near as f32 allows. Its
 * inverse is NaN if a value is not finite. */
typedef struct {
    float up, down;
} Scaling;

INLINE Scaling scaling_for(uint largest, uint bits)
{
    uint exponent = max(largest >> 23, bits);
    Scaling scaling = {as_float((253 + bits - exponent) << 23),
                       exponent == 255 ? NAN : as_float((exponent + 1 - bits) << 23)};
    return scaling;
}

/* Likewise, but to 127. */
INLINE Scaling byte_scaling_for(uint largest)
{
    float down = as_float(max(largest, as_uint(127 * FLT_MIN))) * (1.0f / 127);
    Scaling scaling = {1.0f / down, down + (down - down)};
    return scaling;
}

#if QUANTIZED
/* Quants go to a dot product as they are, or as signed bytes if they might pass 127. What then
 * stands for zero is made up for with the sum of x. */
#define DOT_ZERO (QUANT_ZERO % 128)

INLINE Words dot_operand(Slice slice)
{
    return slice.bits ^ EACH_BYTE(QUANT_ZERO & 128u);
}

INLINE float2 dot_minimum(Slice slice)
{
    return DOT_ZERO ? slice.minimum + slice.scale * (float)DOT_ZERO : slice.minimum;
}
#endif

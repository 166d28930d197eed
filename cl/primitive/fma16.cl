/* Arithmetic on the two f16 in a word, each rounded to nearest. A device may round a product before
 * it adds, and may flush what is subnormal. */

#define BOTH_ONES 0x3c003c00u

INLINE uint portable_fma_halves(uint a, uint b, uint c)
{
    return float_to_half(half_to_float(a) * half_to_float(b) + half_to_float(c)) |
           (float_to_half(half_to_float(a >> 16) * half_to_float(b >> 16) + half_to_float(c >> 16))
            << 16);
}

#if fma16_by_khronos
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

/* a * b + c */
INLINE uint fma_halves(uint a, uint b, uint c)
{
#if fma16_by_khronos
    return as_uint(as_half2(a) * as_half2(b) + as_half2(c));
#else
    return portable_fma_halves(a, b, c);
#endif
}

/* In f32. */
INLINE float sum_of_halves(uint both)
{
#if fma16_by_khronos
    return (float)as_half2(both).x + (float)as_half2(both).y;
#else
    return half_to_float(both) + half_to_float(both >> 16);
#endif
}

#if probes_fma16
/* Values from 1 to 2, of either sign. A product alone and a sum alone each round once. */
INLINE bool fma16_agrees(Words a, Words b)
{
    uint left = (a.s0 & 0x83ff83ffu) | BOTH_ONES, right = (b.s0 & 0x03ff03ffu) | BOTH_ONES;
    return fma_halves(left, right, 0) == portable_fma_halves(left, right, 0) &&
           fma_halves(left, BOTH_ONES, right) == portable_fma_halves(left, BOTH_ONES, right) &&
           sum_of_halves(left) == half_to_float(left) + half_to_float(left >> 16);
}
#endif

/* The f16 in the low half of a word, as an f32. The portable definition is half_to_float. */

#define HAS_HALVES (halves_by_nvidia + 0 || halves_by_x86 + 0 || halves_by_standard + 0)

INLINE float widen_half(uint bits)
{
#if halves_by_nvidia
    float value;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((ushort)bits));
    return value;
#elif halves_by_x86
    typedef short Shorts __attribute__((vector_size(16)));
    return __builtin_ia32_vcvtph2ps(__builtin_astype((uint4)bits, Shorts))[0];
#elif halves_by_standard /* which an embedded device may flush, and a CPU may take long over */
    ushort low = bits;
    return vload_half(0, (const half *)&low);
#else
    return half_to_float(bits);
#endif
}

#if probes_halves
/* The second is subnormal. */
INLINE bool halves_agree(Words a, Words b)
{
    return (isnan(half_to_float(a.s0)) ? isnan(widen_half(a.s0))
                                       : widen_half(a.s0) == half_to_float(a.s0)) &&
           widen_half(b.s0 & 0x83ff) == half_to_float(b.s0 & 0x83ff);
}
#endif

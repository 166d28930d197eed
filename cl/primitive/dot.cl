/* The dot product of four signed bytes with four others, added to a sum.
 *
 * Each file in this folder has portable definitions, then the devices' own, and a probe that holds
 * one against the other. The host defines PRIMITIVE_by_BRANCH once that branch has passed its
 * probe. */

INLINE Ints portable_dot_words(Words a, Words b, Ints sums)
{
    UNROLLED (uint shift = 0; shift < 32; shift += 8)
        sums += (as_ints(a << shift) >> 24) * (as_ints(b << shift) >> 24);
    return sums;
}

#if dot_by_khronos /* Intel's compiler has it, but declares it only from OpenCL C 2.0 on */
int __attribute__((overloadable)) dot_4x8packed_ss_int(uint a, uint b);
#elif dot_by_arm
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#elif dot_by_qualcomm
#pragma OPENCL EXTENSION cl_qcom_dot_product8 : enable
#endif

INLINE int dot_word(uint a, uint b, int sum)
{
#if dot_by_khronos
    return sum + dot_4x8packed_ss_int(a, b);
#elif dot_by_arm
    return sum + arm_dot(as_char4(a), as_char4(b));
#elif dot_by_qualcomm
    /* Its second operand is unsigned. */
    return qcom_dot8_acc(b, a ^ 0x80808080u, sum - qcom_dot8_acc(b, 0x80808080u, 0));
#elif dot_by_amd
    return __builtin_amdgcn_sdot4(as_int(a), as_int(b), sum, false);
#elif dot_by_rdna3
    return __builtin_amdgcn_sudot4(true, as_int(a), true, as_int(b), sum, false);
#elif dot_by_nvidia
    __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
#else
    Ints sums = portable_dot_words((Words)a, (Words)b, (Ints)sum);
    return PICK(sums, 0);
#endif
}

/* Word by word. No byte of b is -128, and the caller may know that a's are `positive`. */
INLINE Ints dot_words(Words a, Words b, Ints sums, bool positive)
{
#if dot_by_x86 && WORDS == 8
    typedef char Bytes __attribute__((vector_size(32)));
    typedef short Shorts __attribute__((vector_size(32)));
    Bytes left = __builtin_astype(a, Bytes), right = __builtin_astype(b, Bytes);
    Shorts pairs = positive ? __builtin_ia32_pmaddubsw256(left, right)
                            : __builtin_ia32_pmaddubsw256(__builtin_ia32_psignb256(left, left),
                                                          __builtin_ia32_psignb256(right, left));
    return sums + as_int8(__builtin_ia32_pmaddwd256(pairs, __builtin_astype((short16)1, Shorts)));
#else
    return portable_dot_words(a, b, sums);
#endif
}

#if probes_dot
INLINE bool dot_agrees(Words a, Words b)
{
    Words limited = b | 0x01010101u, small = a & 0x7f7f7f7fu;
    Ints sums = as_ints(a ^ b) >> 8;
    return dot_word(a.s0, b.s0, sums.s0) == portable_dot_words(a, b, sums).s0 &&
           all(dot_words(a, limited, sums, false) == portable_dot_words(a, limited, sums)) &&
           all(dot_words(small, limited, sums, true) == portable_dot_words(small, limited, sums));
}
#endif

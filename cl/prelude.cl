/* Types and arithmetic for every program. src/op/source.c lists the constants that come before. */

#define INLINE __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)
#define UNROLLED PRAGMA(unroll) for
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define DIV_UP(a, b) (((a) + (b)-1) / (b))

#if EXACT
#pragma OPENCL FP_CONTRACT OFF
#endif

#if F64_SUMS
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Sum;
#else
typedef float Sum;
#endif

/* A work-group is a box of lanes, and computes one tile of y. */
#define LANES (M_LANES * N_LANES * K_LANES)
#define TILE_M (M_LANES * M_EACH)
#define TILE_N (N_LANES * N_EACH)

/* Weights are decoded a slice at a time: neighbours in a row, held in a vector of WORDS words. */
#define QUANTIZED (BLOCK_VALUES > 1)
#define PER_WORD (SLICE / WORDS)

#if WORDS == 1
#define WIDE(name) name
#define WORD_INDEX 0u
#else
#define WIDE(name) JOIN(name, WORDS)
#define WORD_INDEX JOIN(INDEX_, WORDS)
#define INDEX_2 (uint2)(0, 1)
#define INDEX_4 (uint4)(0, 1, 2, 3)
#define INDEX_8 (uint8)(0, 1, 2, 3, 4, 5, 6, 7)
#endif

typedef WIDE(uint) Words;
typedef WIDE(float) Floats;
#define as_words WIDE(as_uint)
#define as_floats WIDE(as_float)

/* OpenCL C cannot subscript a vector. */
typedef union {
    Words all;
    uint at[WORDS];
} WordArray;

typedef union {
    Floats all;
    float at[WORDS];
} FloatArray;

INLINE size_t widen(cln_wide count)
{
    return (size_t)count.high << 16 << 16 | count.low;
}

/* Decodes the f16 in the low half of each word, without passing through an f32 subnormal.
 * Exponent 31 is moved to 255, which keeps infinities and NaNs, and a product moves the rest back.
 * That reads a subnormal as if it had a leading one. `subnormal` takes the one away again, and is
 * the smaller of the two only where it applies. */
INLINE Floats halves_to_floats(Words bits)
{
    Floats normal = as_floats(bits << 13 & 0x0fffe000u | 0x70000000u) * 0x1p-112f;
    Floats subnormal = normal * 2.0f - 0x1p-14f;
    return as_floats(as_words(min(normal, subnormal)) | bits << 16 & 0x80000000u);
}

INLINE float half_to_float(uint bits)
{
    FloatArray decoded = {halves_to_floats((Words)bits)};
    return decoded.at[0];
}

/* Types and arithmetic for every program. src/op/source.c lists the constants that come before. */

#define INLINE __attribute__((always_inline))
/* A struct that is copied must have no padding: Mesa 22 then copies it wrongly, and NVIDIA's
 * compiler may keep it in memory. */
#define UNPADDED __attribute__((packed, aligned(4)))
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

/* OpenCL C has no vectors of one, and cannot subscript the others. */
#if WORDS == 1
#define WIDE(name) name
#define FOR_WORDS(f) f(0)
#define PICK(v, i) (v)
#else
#define WIDE(name) JOIN(name, WORDS)
#define FOR_WORDS(f) (Words)(JOIN(LIST_, WORDS)(f))
#define PICK(v, i) JOIN(PICK_, WORDS)(v, i)
#endif
#define LIST_2(f) f(0), f(1)
#define LIST_4(f) LIST_2(f), f(2), f(3)
#define LIST_8(f) LIST_4(f), f(4), f(5), f(6), f(7)
#define PICK_2(v, i) ((i)&1 ? (v).hi : (v).lo)
#define PICK_4(v, i) ((i)&2 ? PICK_2((v).hi, i) : PICK_2((v).lo, i))
#define PICK_8(v, i) ((i)&4 ? PICK_4((v).hi, i) : PICK_4((v).lo, i))
#define WORD_INDEX FOR_WORDS((uint))

typedef WIDE(uint) Words;
typedef WIDE(float) Floats;
#define as_words WIDE(as_uint)
#define as_floats WIDE(as_float)

INLINE float float_at(Floats floats, uint i)
{
    return PICK(floats, i);
}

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
    /* With a scale in every slice, a CPU is better off keeping the usual case out of its vector
     * unit. */
    if (SIMD && BLOCK_VALUES == SLICE && (bits + 0x400) & 0x7800)
        return as_float(((short)bits * 0x2000 & 0x8fffe000u) + (112u << 23));
    return float_at(halves_to_floats((Words)bits), 0);
}

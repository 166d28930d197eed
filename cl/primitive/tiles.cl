/* The product of two small tiles of 16-bit floats, with f32 sums, by a crew of 32 lanes. A pair is
 * two such floats in a word: bfloats if BFLOAT_PAIRS, and otherwise f16.
 *
 * A crew is eight rows of four lanes. For C[16,8] += A[16,16] B[8,16]^T, the lane in row g at
 * position t holds four neighbouring values of k, from 4t on:
 *
 *     a      two pairs of A's row g in x and z, and of row g + 8 in y and w
 *     b      two pairs of B's row g
 *     sums   C[g][2t], C[g][2t + 1], and the same of row g + 8
 *
 * All lanes of a work-group must call together, since the portable definitions have barriers. For
 * the same reason, loops around them are TILE_LOOPs, which are unrolled only without barriers. */

#define CREW 32

#if tiles_by_nvidia && !probes_tiles
typedef uint Exchange;
#define TILE_LOOP UNROLLED
#else
typedef struct {
    uint words[6][LANES];
} Exchange;
#define TILE_LOOP UNROLL_BY(1) for
#endif

INLINE float low_of_pair(uint pair)
{
    return BFLOAT_PAIRS ? as_float(pair << 16) : half_to_float(pair);
}

INLINE uint portable_pack_pair(float low, float high)
{
    return BFLOAT_PAIRS ? float_to_bfloat(low) | (float_to_bfloat(high) << 16)
                        : float_to_half(low) | (float_to_half(high) << 16);
}

INLINE uint2 portable_scale_bytes(uint bytes, uint zero, uint scale, uint addend)
{
    float4 values =
        (convert_float4(as_uchar4(bytes)) - (float)zero) * low_of_pair(scale) + low_of_pair(addend);
    return (uint2)(portable_pack_pair(values.x, values.y), portable_pack_pair(values.z, values.w));
}

#if !tiles_by_nvidia || probes_tiles

INLINE float dot_pairs(uint a, uint b)
{
    return low_of_pair(a) * low_of_pair(b) + low_of_pair(a >> 16) * low_of_pair(b >> 16);
}

INLINE float4 portable_multiply_tiles(uint4 a, uint2 b, float4 sums, local Exchange *exchange)
{
    uint lane = get_local_id(0), own_row = lane / 4 * 4, b_rows = lane / CREW * CREW + lane % 4 * 8;
    const uint words[6] = {a.x, a.z, a.y, a.w, b.x, b.y};
    UNROLLED (uint i = 0; i < 6; i++)
        exchange->words[i][lane] = words[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_BY(1)
    for (uint pair = 0; pair < 8; pair++) {
        uint word = pair % 2, t = pair / 2;
        uint upper = exchange->words[word][own_row + t];
        uint lower = exchange->words[2 + word][own_row + t];
        uint left = exchange->words[4 + word][b_rows + t];
        uint right = exchange->words[4 + word][b_rows + 4 + t];
        sums += (float4)(dot_pairs(upper, left), dot_pairs(upper, right), dot_pairs(lower, left),
                         dot_pairs(lower, right));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums;
}

INLINE float portable_from_neighbour(float value, uint distance, local Exchange *exchange)
{
    exchange->words[0][get_local_id(0)] = as_uint(value);
    barrier(CLK_LOCAL_MEM_FENCE);
    value = as_float(exchange->words[0][get_local_id(0) ^ distance]);
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

#endif

#if BFLOAT_PAIRS
#define PAIR_TYPE "bf16"
#else
#define PAIR_TYPE "f16"
#endif

/* Rounds to nearest, ties to even. */
INLINE uint pack_pair(float low, float high)
{
#if tiles_by_nvidia
    uint pair;
    __asm__("cvt.rn." PAIR_TYPE "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return portable_pack_pair(low, high);
#endif
}

INLINE uint4 pack_eight(float8 x)
{
    return (uint4)(pack_pair(x.s0, x.s1), pack_pair(x.s2, x.s3), pack_pair(x.s4, x.s5),
                   pack_pair(x.s6, x.s7));
}

#if tiles_by_nvidia
INLINE uint fma_pairs(uint a, uint b, uint c)
{
    __asm__("fma.rn." PAIR_TYPE "x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}

/* A byte set into the mantissa of a power of two counts up from it in ones. */
INLINE uint scale_two_bytes(uint bytes, uint picks, uint zero, uint scale, uint addend)
{
    const uint power = BFLOAT_PAIRS ? 0x43004300u : 0x64006400u;
    const uint one = BFLOAT_PAIRS ? 0x3f803f80u : 0x3c003c00u;
    __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(bytes) : "r"(power), "r"(picks));
    return fma_pairs(fma_pairs(bytes, one, power | 0x80008000u | (zero * 0x10001u)), scale, addend);
}
#endif

/* (byte - zero) * factor - minimum for four bytes, as two pairs. The factor and the minimum are
 * rounded first. For bfloats, bytes are under 128. */
INLINE uint2 scale_bytes(uint bytes, uint zero, float factor, float minimum)
{
    uint scale = pack_pair(factor, factor), addend = pack_pair(-minimum, -minimum);
#if tiles_by_nvidia
    return (uint2)(scale_two_bytes(bytes, 0x5150, zero, scale, addend),
                   scale_two_bytes(bytes, 0x5352, zero, scale, addend));
#else
    return portable_scale_bytes(bytes, zero, scale, addend);
#endif
}

INLINE float4 multiply_tiles(uint4 a, uint2 b, float4 sums, local Exchange *exchange)
{
#if tiles_by_nvidia
    float c0 = sums.x, c1 = sums.y, c2 = sums.z, c3 = sums.w;
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32." PAIR_TYPE "." PAIR_TYPE ".f32 "
                     "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                     : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
    return (float4)(c0, c1, c2, c3);
#else
    return portable_multiply_tiles(a, b, sums, exchange);
#endif
}

/* The value of the lane whose index differs from ours by this bit. */
INLINE float from_neighbour(float value, uint distance, local Exchange *exchange)
{
#if tiles_by_nvidia
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(value) : "r"(distance));
    return value;
#else
    return portable_from_neighbour(value, distance, exchange);
#endif
}

#if probes_tiles
/* Small whole numbers, whose sums are exact in any order. */
INLINE uint2 small_pairs(uint bits)
{
    return portable_scale_bytes(bits & 0x0f0f0f0fu, 8, portable_pack_pair(1.0f, 1.0f), 0);
}

INLINE bool tiles_agree(Words a, Words b, local Exchange *exchange)
{
    uint4 tile = (uint4)(small_pairs(a.s0), small_pairs(a.s1));
    float4 sums = convert_float4(as_char4(b.s1));
    bool same = all(multiply_tiles(tile, small_pairs(b.s0), sums, exchange) ==
                    portable_multiply_tiles(tile, small_pairs(b.s0), sums, exchange));
    same &= from_neighbour(sums.x, 2, exchange) == portable_from_neighbour(sums.x, 2, exchange);

    uint bytes = a.s2 & (BFLOAT_PAIRS ? 0x7f7f7f7fu : ~0u);
    uint scale = portable_pack_pair(0.75f, 0.75f), addend = portable_pack_pair(-0.125f, -0.125f);
    float2 values = convert_float2(as_int2(b.s23)) * 0x1p-16f;
    return same && pack_pair(values.x, values.y) == portable_pack_pair(values.x, values.y) &&
           all(scale_bytes(bytes, 16, 0.75f, 0.125f) ==
               portable_scale_bytes(bytes, 16, scale, addend));
}
#endif

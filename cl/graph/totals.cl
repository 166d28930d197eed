/* Two ways for a work-group to add up, whatever its size, for invariant numerics. */

/* Of the local memory that a sum along a row takes. */
#define SUM_PARTS (INVARIANT ? CLN_STRANDS : LANES)

#if INVARIANT

/* The sum of CLN_STRANDS sums in `parts`, in one order for any work-group. Every lane must call,
 * and every lane gets the answer. */
INLINE float sum_of_strands(local float *parts)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint first = get_local_id(0); first < 16; first += LANES) {
        float sum = parts[first];
        UNROLLED (uint i = 16; i < CLN_STRANDS; i += 16)
            sum += parts[first + i];
        parts[first] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = parts[0];
    UNROLLED (uint i = 1; i < 16; i++)
        sum += parts[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum;
}

/* A sum in fixed point, which is the same in any order. It has 22 bits in `low`, and room there for
 * TALLIED_AT_ONCE more terms before it must carry. */
typedef struct {
    int high, low;
} Tally;

#define TALLIED_AT_ONCE 256
#define TALLY_SCALE 0x1p5f /* of terms, which must then stay under 2^22 */

/* Adding 1.5 times a power of two leaves a small number, rounded, in the low bits of the sum. */
INLINE void tally(Tally *sum, float scaled)
{
    float whole = scaled + 0x1.8p23f, fraction = (scaled - (whole - 0x1.8p23f)) + 0x1.8p1f;
    sum->high += as_int(whole) - as_int(0x1.8p23f);
    sum->low += as_int(fraction) - as_int(0x1.8p1f);
}

INLINE void carry(Tally *sum)
{
    sum->high += sum->low >> 22;
    sum->low &= (1 << 22) - 1;
}

INLINE float total_of(int high, int low)
{
    return ((float)(high + (low >> 22)) + (float)(low & ((1 << 22) - 1)) * 0x1p-22f) * 0x1p-5f;
}

#endif

/* Sums and maxima over a work-group of LANES, a power of two, in a fixed order. Every lane must
 * call, and every lane gets the answer. `parts` has room for LANES. */

#define FAN LESSER(LANES, 16)

INLINE float fold(local const float *parts, uint count, uint apart, bool by_max)
{
    float result = parts[0];
    UNROLLED (uint i = 1; i < GREATER(FAN, LANES / FAN); i++)
        if (i < count)
            result = by_max ? fmax(result, parts[i * apart]) : result + parts[i * apart];
    return result;
}

INLINE float reduce(local float *parts, float value, bool by_max)
{
    uint lane = get_local_id(0);
    parts[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < FAN)
        parts[lane] = fold(parts + lane, LANES / FAN, FAN, by_max);
    barrier(CLK_LOCAL_MEM_FENCE);
    value = fold(parts, FAN, 1, by_max);
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

INLINE float group_sum(local float *parts, float value)
{
    return reduce(parts, value, false);
}

INLINE float group_max(local float *parts, float value)
{
    return reduce(parts, value, true);
}

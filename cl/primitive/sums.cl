/* The sum or the maximum over a work-group of LANES, a power of two, in a fixed order. Every lane
 * must call, and every lane gets the answer. `parts` has room for LANES. */

#define FAN LESSER(LANES, 16)

INLINE float combine(float a, float b, bool by_max)
{
    return by_max ? fmax(a, b) : a + b;
}

INLINE float fold(local const float *parts, uint count, uint apart, bool by_max)
{
    float result = parts[0];
    UNROLLED (uint i = 1; i < GREATER(FAN, LANES / FAN); i++)
        if (i < count)
            result = combine(result, parts[i * apart], by_max);
    return result;
}

INLINE float portable_reduce(local float *parts, float value, bool by_max)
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

#if sums_by_khronos /* most compilers declare these only from OpenCL C 2.0 on */
uint __attribute__((overloadable)) get_num_sub_groups(void);
uint __attribute__((overloadable)) get_sub_group_id(void);
uint __attribute__((overloadable)) get_sub_group_local_id(void);
float __attribute__((overloadable, convergent)) sub_group_reduce_add(float value);
float __attribute__((overloadable, convergent)) sub_group_reduce_max(float value);
#endif

/* Each sub-group reduces its own lanes with no barrier, whatever its size. */
INLINE float reduce(local float *parts, float value, bool by_max)
{
#if sums_by_khronos
    value = by_max ? sub_group_reduce_max(value) : sub_group_reduce_add(value);
    if (get_sub_group_local_id() == 0)
        parts[get_sub_group_id()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = parts[0];
    for (uint i = 1; i < get_num_sub_groups(); i++)
        value = combine(value, parts[i], by_max);
#elif sums_by_nvidia && LANES >= 32
    UNROLLED (uint i = 0; i < 5; i++) {
        float other;
        __asm__ __volatile__("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
                             : "=f"(other)
                             : "f"(value), "r"(1u << i));
        value = combine(value, other, by_max);
    }
    if (get_local_id(0) % 32 == 0)
        parts[get_local_id(0) / 32] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = fold(parts, LANES / 32, 1, by_max);
#else
    return portable_reduce(parts, value, by_max);
#endif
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

#if probes_sums
/* Small whole numbers add up alike in any order. */
INLINE bool sums_agree(Words a, local float *parts)
{
    float value = as_int(a.s0) >> 16, sum = group_sum(parts, value);
    float highest = group_max(parts, value);
    return (sum == portable_reduce(parts, value, false)) &
           (highest == portable_reduce(parts, value, true));
}
#endif

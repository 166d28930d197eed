/* What `clinear bench` measures a device's limits with. Results are stored only if they match a
 * value that they will not, so that the work cannot be optimized away. */

/* Neighbouring work-items read neighbouring words, as a GPU likes. */
kernel void read_together(global const uint4 *restrict words, uint count, global uint *sink)
{
    uint4 seen = 0;
#pragma unroll 4
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        seen ^= words[i];
    if (all(seen == 0x636c696eu))
        *sink = 1;
}

/* Each work-item reads four stretches of its own, as a CPU likes. */
kernel void read_apart(global const uint *restrict words, uint count, global uint *sink)
{
    size_t lines = count / 4 / 4, each = (lines + get_global_size(0) - 1) / get_global_size(0);
    size_t first = get_global_id(0) * each, end = first + each < lines ? first + each : lines;
    uint16 seen = 0;
    for (size_t i = first; i < end; i++)
        seen ^= vload16(i, words) ^ vload16(lines + i, words) ^ vload16(2 * lines + i, words) ^
                vload16(3 * lines + i, words);
    if (all(seen == 0x636c696eu))
        *sink = 1;
}

/* Independent chains, enough to hide the latency of a multiply-add. Mesa would keep an array of
 * them in memory. */
#if CPU
typedef float16 Vector;
#define RAMP (Vector)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define EACH_CHAIN(f) f(0) f(1) f(2) f(3) f(4) f(5)
#else
typedef float4 Vector;
#define RAMP (Vector)(0, 1, 2, 3)
#define EACH_CHAIN(f) f(0) f(1) f(2) f(3)
#endif
#define BEGIN(c) Vector chain_##c = RAMP * factor + (float)(get_global_id(0) + c);
#define GO_ON(c) chain_##c = chain_##c * factor + factor;
#define END(c) total += chain_##c;

kernel void multiply_add(float factor, uint turns, global uint *sink)
{
    Vector total = 0.0f;
    EACH_CHAIN(BEGIN)
#pragma unroll 8
    for (uint turn = 0; turn < turns; turn++) {
        EACH_CHAIN(GO_ON)
    }
    EACH_CHAIN(END)
    if (any(total == -1.0f))
        *sink = 1;
}

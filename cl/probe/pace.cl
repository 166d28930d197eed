/* For timing: chains of a primitive's multiply-adds or, without one, of f32's. A lane does CHAINS
 * of them, UNROLL times in each turn. No compiler knows the seed, nor that nothing is stored. */

#if times_dot
typedef int Link;
#define NEXT(link, other) dot_word(other, seed, link)
#elif times_fma16
typedef uint Link;
#define NEXT(link, other) fma_halves(other, seed, link)
#else
typedef float Link;
#define NEXT(link, other) ((other)*as_float(seed) + (link))
#endif

KERNEL pace(global uint *sink, const uint2 turns_and_seed)
{
    const uint seed = turns_and_seed.y;
    Link links[CHAINS];
    UNROLLED (uint c = 0; c < CHAINS; c++)
        links[c] = seed * (uint)(get_global_id(0) + c);
    for (uint turn = 0; turn < turns_and_seed.x; turn++)
        UNROLLED (uint i = 0; i < UNROLL * CHAINS; i++)
            links[i % CHAINS] = NEXT(links[i % CHAINS], links[(i + 1) % CHAINS]);
    uint all = 0;
    UNROLLED (uint c = 0; c < CHAINS; c++)
        all |= as_uint(links[c]);
    if (all == ~seed && turns_and_seed.x)
        *sink = all;
}

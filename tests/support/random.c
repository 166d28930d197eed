#include "support/random.h"

/* SplitMix64. */
uint64_t random_bits(random_state *random)
{
    uint64_t bits = random->seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t random_below(random_state *random, uint64_t limit)
{
    return random_bits(random) % limit;
}

float random_float(random_state *random)
{
    return (float)(random_bits(random) >> 40) * 0x1p-23F - 1;
}

void random_bytes(random_state *random, void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_bits(random);
}

/* Seeded random numbers: a failure repeats. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct random_state {
    uint64_t seed;
} random_state;

uint64_t random_bits(random_state *random);

/* From 0 to limit - 1. */
uint64_t random_below(random_state *random, uint64_t limit);

/* From -1 to 1. */
float random_float(random_state *random);

void random_bytes(random_state *random, void *bytes, size_t count);

#endif

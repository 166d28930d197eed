/* Arithmetic on sizes. */
#ifndef CLN_SIZES_H
#define CLN_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sums and products stick at this value, so that one comparison ends a whole calculation. */
#define CLN_OVERFLOW UINT64_MAX

static inline uint64_t cln_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? CLN_OVERFLOW : sum;
}

static inline uint64_t cln_mul(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? CLN_OVERFLOW : product;
}

static inline uint64_t cln_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t cln_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* What a 32-bit host cannot count sticks at SIZE_MAX, which no allocation grants. */
static inline size_t cln_size(uint64_t count)
{
    return (size_t)cln_min(count, SIZE_MAX);
}

static inline uint64_t cln_div_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

static inline uint64_t cln_round_up(uint64_t a, uint64_t unit)
{
    return cln_mul(cln_div_up(a, unit), unit);
}

/* The least that is `count` or more. */
static inline uint64_t cln_power_of_two_from(uint64_t count)
{
    return count > 1 ? (uint64_t)2 << (63 - __builtin_clzll(count - 1)) : 1;
}

static inline bool cln_is_power_of_two(uint64_t number)
{
    return (number & (number - 1)) == 0;
}

#endif

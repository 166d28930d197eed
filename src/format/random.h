/* Seeded random values, as a format holds them. */
#ifndef CLN_RANDOM_H
#define CLN_RANDOM_H

#include "format/format.h"

uint32_t cln_random_bits(uint64_t *state);

/* From -1 to 1. */
float cln_random_float(uint64_t *state);

/* Their values are of the size that a model's weights have, and at most 1. */
void cln_random_blocks(const cln_format *format, uint64_t count, uint64_t *state, uint8_t *blocks);

/* As F32, F16 or BF16, rounded towards zero. It is an infinity, or within the type's range. */
void cln_store_plain(clinear_type type, float value, uint8_t *bytes);

#endif

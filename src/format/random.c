#include "format/random.h"

#include "base/sizes.h"

#include <math.h>
#include <string.h>

enum { POOL_VALUES = 1 << 14, POOL_RUNS = 50 };

uint32_t cln_random_bits(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

float cln_random_float(uint64_t *state)
{
    return (float)(cln_random_bits(state) >> 8) * 0x1p-23F - 1;
}

void cln_store_plain(clinear_type type, float value, uint8_t *bytes)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t narrow = (uint16_t)(bits >> 16);
    if (type == CLINEAR_F16) {
        uint32_t size = (bits & 0x7fffffffU) >> 13, lower_exponent = (127U - 15U) << 10;
        narrow =
            (uint16_t)((narrow & 0x8000U) | (isinf(value)              ? 0x7c00U
                                             : fabsf(value) < 0x1p-14F ? 0
                                                                       : size - lower_exponent));
    }
    if (type == CLINEAR_F32)
        memcpy(bytes, &bits, sizeof bits);
    else
        memcpy(bytes, &narrow, sizeof narrow);
}

/* Any bytes are a block of the other formats. We keep those whose values suit. */
static void make_block(const clinear_type_info *type, uint64_t *state, uint8_t *block)
{
    bool suits =
        type->type == CLINEAR_F32 || type->type == CLINEAR_F16 || type->type == CLINEAR_BF16;
    if (suits)
        cln_store_plain(type->type, cln_random_float(state), block);
    while (!suits) {
        float values[CLN_MAX_BLOCK_VALUES], largest = 0;
        for (uint32_t i = 0; i < type->block_bytes; i++)
            block[i] = (uint8_t)cln_random_bits(state);
        suits = clinear_decode(type->type, block, type->block_values, values, NULL) == CLINEAR_OK;
        for (uint32_t i = 0; suits && i < type->block_values; i++) {
            suits = fabsf(values[i]) <= 1;
            largest = fmaxf(largest, fabsf(values[i]));
        }
        suits = suits && largest >= 0x1p-6F;
    }
}

/* Making blocks is slow, so all but the first are drawn from among those, in runs. */
void cln_random_blocks(const cln_format *format, uint64_t count, uint64_t *state, uint8_t *blocks)
{
    const clinear_type_info *type = &format->info;
    uint64_t pool = cln_min(count, POOL_VALUES / type->block_values);
    size_t size = type->block_bytes;
    for (uint64_t i = 0; i < pool; i++)
        make_block(type, state, blocks + i * size);
    uint64_t run = cln_div_up(pool, POOL_RUNS);
    for (uint64_t i = pool; i < count; i += run)
        memcpy(blocks + i * size, blocks + (cln_random_bits(state) * (pool - run) >> 32) * size,
               (size_t)cln_min(run, count - i) * size);
}

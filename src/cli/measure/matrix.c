#include "cli/measure/matrix.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    POOL_VALUES = 1 << 16,
    POOL_RUNS = 50,
    MAX_BLOCK_VALUES = 256,
    MAX_COPIES = 2048,
    MIB = 1 << 20
};

static uint32_t random_bits(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

float cli_random_float(uint64_t *state)
{
    return (float)(random_bits(state) >> 8) * 0x1p-23F - 1;
}

/* Any bytes are a block. We keep those whose weights are of the size that a model's are. */
static void make_block(const clinear_type_info *type, uint64_t *state, uint8_t *block)
{
    for (bool usual = false; !usual;) {
        float values[MAX_BLOCK_VALUES], largest = 0;
        for (uint32_t i = 0; i < type->block_bytes; i++)
            block[i] = (uint8_t)random_bits(state);
        usual = clinear_decode(type->type, block, type->block_values, values, NULL) == CLINEAR_OK;
        for (uint32_t i = 0; usual && i < type->block_values; i++) {
            usual = fabsf(values[i]) <= 1;
            largest = fmaxf(largest, fabsf(values[i]));
        }
        usual = usual && largest >= 0x1p-6F;
    }
}

/* Making blocks is slow, so all but the first are drawn from among those, in runs. */
static void make_blocks(const clinear_type_info *type, uint64_t count, uint8_t *blocks)
{
    uint64_t state = type->type, pool = cln_min(count, POOL_VALUES / type->block_values);
    size_t size = type->block_bytes;
    for (uint64_t i = 0; i < pool; i++)
        make_block(type, &state, blocks + i * size);
    uint64_t run = cln_div_up(pool, POOL_RUNS);
    for (uint64_t i = pool; i < count; i += run)
        memcpy(blocks + i * size, blocks + (random_bits(&state) * (pool - run) >> 32) * size,
               (size_t)cln_min(run, count - i) * size);
}

uint64_t cli_row_bytes(const cli_matrices *matrices)
{
    return cln_mul(matrices->k / matrices->type->block_values, matrices->type->block_bytes);
}

clinear_status cli_matrices_add(cli_matrices *matrices, clinear_context *context, const char *name,
                                const uint8_t *data, uint32_t flags, clinear_error *error)
{
    cli_matrix *grown = realloc(matrices->at, (matrices->count + 1) * sizeof *grown);
    if (!grown)
        return CLI_NO_MEMORY(error);
    matrices->at = grown;
    cli_matrix *added = &grown[matrices->count++];
    *added = (cli_matrix){.name = name, .data = data};
    CLI_TRY(clinear_weights_load(context, matrices->type->type, data, matrices->n, matrices->k,
                                 flags, &added->weights, error));
    added->operand = clinear_weights_operand(added->weights);
    return CLINEAR_OK;
}

clinear_status cli_matrices_make(clinear_context *context, const clinear_type_info *type,
                                 uint64_t n, uint64_t k, uint64_t bytes, cli_matrices *matrices,
                                 clinear_error *error)
{
    *matrices = (cli_matrices){.type = type, .n = n, .k = k};
    if (k % type->block_values != 0)
        return CLI_FAIL(error, "k = %" PRIu64 " is no whole number of %s blocks of %" PRIu32, k,
                        type->name, type->block_values);
    const clinear_device_info *device = clinear_context_device(context);
    uint64_t each = cln_mul(n, cli_row_bytes(matrices));
    if (each > device->memory_bytes)
        return CLI_FAIL(
            error, "%" PRIu64 " x %" PRIu64 " %s weights do not fit in the %" PRIu64 " MiB of %s",
            n, k, type->name, device->memory_bytes / MIB, device->name);
    if (!(matrices->random = malloc(cln_size(each))))
        return CLI_NO_MEMORY(error);
    make_blocks(type, each / type->block_bytes, matrices->random);

    uint64_t copies =
        cln_min(cln_div_up(bytes, each), cln_min(device->memory_bytes / 2 / each, MAX_COPIES));
    do
        CLI_TRY(cli_matrices_add(matrices, context, NULL, matrices->random, 0, error));
    while (matrices->count < copies);
    return CLINEAR_OK;
}

void cli_matrices_free(cli_matrices *matrices)
{
    for (size_t i = 0; i < matrices->count; i++)
        clinear_weights_free(matrices->at[i].weights);
    free(matrices->at);
    free(matrices->random);
    *matrices = (cli_matrices){0};
}

#include "cli/measure/matrix.h"

#include "base/sizes.h"
#include "format/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_COPIES = 2048, MIB = 1 << 20 };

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
    cln_random_blocks(cln_format_of(type->type), each / type->block_bytes, &(uint64_t){type->type},
                      matrices->random);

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

#include "cli/layer.h"

#include "cli/arguments.h"
#include "cli/failure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static clinear_status take_array(const char *path, cli_layer *layer, clinear_error *error)
{
    CLI_TRY(npy_load(path, &layer->array, error));
    if (layer->array.shape.dimensions != 2)
        return CLI_FAIL(error, "%.400s: weights must be a matrix [n, k], not a vector", path);
    layer->type = CLINEAR_F32;
    layer->n = layer->array.shape.sides[0];
    layer->k = layer->array.shape.sides[1];
    layer->count = 1;
    layer->data = (const uint8_t *)layer->array.values;
    return CLINEAR_OK;
}

static clinear_status take_tensor(const char *name, cli_layer *layer, clinear_error *error)
{
    const clinear_tensor *tensor;
    CLI_TRY(clinear_gguf_find(layer->gguf, name, &tensor, error));
    const clinear_type_info *type = clinear_type_get(tensor->type);
    if (!type)
        return CLI_FAIL(error, "tensor '%s' has GGUF type %" PRIu32 ", unknown to this release",
                        name, tensor->type);
    if (!type->supported)
        return CLI_FAIL(error,
                        "tensor '%s' has type %s, which is not supported; "
                        "use another quantization of the model",
                        name, type->name);
    layer->type = tensor->type;
    layer->n = tensor->n;
    layer->k = tensor->k;
    layer->count = tensor->count;
    layer->matrix_bytes = tensor->count ? tensor->bytes / tensor->count : 0;
    layer->data = tensor->data;
    layer->stacked = tensor->dimensions > 2;
    return CLINEAR_OK;
}

static clinear_status take_expert(const char *stack, uint64_t expert, cli_layer *layer,
                                  clinear_error *error)
{
    CLI_TRY(take_tensor(stack, layer, error));
    if (!layer->stacked)
        return CLI_FAIL(error, "tensor '%s' is no stack of experts; name it without [%" PRIu64 "]",
                        stack, expert);
    if (expert >= layer->count)
        return CLI_FAIL(
            error, "there is no expert %" PRIu64 ": tensor '%s' has %" PRIu64 ", counted from 0",
            expert, stack, layer->count);
    layer->data += expert * layer->matrix_bytes;
    layer->count = 1;
    layer->stacked = false;
    return CLINEAR_OK;
}

/* The bracket of "NAME[3]", or NULL if the name does not end so. */
static const char *find_subscript(const char *name, uint64_t *expert)
{
    const char *bracket = strrchr(name, '[');
    if (!bracket)
        return NULL;
    const char *rest = bracket + 1;
    return cli_scan_number(&rest, expert) && strcmp(rest, "]") == 0 ? bracket : NULL;
}

static clinear_status take_named(const char *name, cli_layer *layer, clinear_error *error)
{
    uint64_t expert;
    const clinear_tensor *with_brackets;
    const char *subscript = find_subscript(name, &expert);
    if (!subscript || clinear_gguf_find(layer->gguf, name, &with_brackets, NULL) == CLINEAR_OK)
        return take_tensor(name, layer, error);

    char *stack = strndup(name, (size_t)(subscript - name));
    if (!stack)
        return CLI_NO_MEMORY(error);
    clinear_status status = take_expert(stack, expert, layer, error);
    free(stack);
    return status;
}

clinear_status cli_layer_open(const char *path, const char *tensor, cli_layer *layer,
                              clinear_error *error)
{
    *layer = (cli_layer){0};
    if (!tensor)
        return take_array(path, layer, error);
    CLI_TRY(clinear_gguf_open(path, &layer->gguf, error));
    return take_named(tensor, layer, error);
}

void cli_layer_close(cli_layer *layer)
{
    clinear_gguf_close(layer->gguf);
    free(layer->array.values);
}

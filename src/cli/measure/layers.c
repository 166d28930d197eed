#include "cli/measure/layers.h"

#include "cli/print.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GROUPS = 1024 };

static bool is_named(const clinear_tensor *tensor, const char *name)
{
    return strcmp(tensor->name, name) == 0;
}

bool cli_is_output(const cli_layers *layers, const clinear_tensor *tensor)
{
    return is_named(tensor, layers->has_output ? "output.weight" : "token_embd.weight");
}

bool cli_cuts_patches(const clinear_tensor *tensor)
{
    return tensor->dimensions == 4 && strstr(tensor->name, "patch_embd.weight");
}

/* Other matrices are tables to look rows up in, or the parameters of convolutions. */
bool cli_is_linear(const cli_layers *layers, const clinear_tensor *tensor)
{
    static const char *const others[] = {"token_embd.", "position_embd.", "token_types.", "conv1d.",
                                         ".bias"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strstr(tensor->name, others[i]) && !cli_is_output(layers, tensor))
            return false;
    return tensor->dimensions >= 2 && !cli_cuts_patches(tensor) && tensor->n > 0 && tensor->k > 0 &&
           tensor->count > 0;
}

static cli_group *group_of(const cli_layers *layers, const clinear_tensor *tensor)
{
    for (cli_group *group = layers->groups; group < layers->groups + layers->group_count; group++)
        if (group->matrices.type->type == tensor->type && group->matrices.n == tensor->n &&
            group->matrices.k == tensor->k && group->is_output == cli_is_output(layers, tensor))
            return group;
    return NULL;
}

static int by_weights(const void *left, const void *right)
{
    const cli_group *a = left, *b = right;
    uint64_t in_a = a->matrices.n * a->matrices.k * a->tensors,
             in_b = b->matrices.n * b->matrices.k * b->tensors;
    return (in_a < in_b) - (in_a > in_b);
}

clinear_status cli_layers_open(const cli_arguments *arguments, cli_layers *layers,
                               clinear_error *error)
{
    *layers = (cli_layers){0};
    CLI_TRY(clinear_gguf_open(arguments->model, &layers->gguf, error));
    if (!(layers->groups = calloc(MAX_GROUPS, sizeof *layers->groups)))
        return CLI_NO_MEMORY(error);
    const clinear_tensor *tensor;
    layers->has_output =
        clinear_gguf_find(layers->gguf, "output.weight", &tensor, NULL) == CLINEAR_OK;

    for (size_t i = 0; (tensor = clinear_gguf_at(layers->gguf, i)); i++) {
        const clinear_type_info *type = clinear_type_get(tensor->type);
        if (!cli_is_linear(layers, tensor))
            continue;
        layers->bytes += tensor->bytes;
        if (tensor->unusable || !cli_wants_type(arguments, type)) {
            layers->left_out++;
            layers->left_out_bytes += tensor->bytes;
            continue;
        }
        cli_group *group = group_of(layers, tensor);
        if (!group && layers->group_count == MAX_GROUPS)
            return CLI_FAIL(error, "%s has layers of more than %d shapes", arguments->model,
                            MAX_GROUPS);
        if (!group) {
            group = &layers->groups[layers->group_count++];
            *group = (cli_group){{.type = type, .n = tensor->n, .k = tensor->k},
                                 .is_output = cli_is_output(layers, tensor)};
        }
        group->tensors++;
        layers->has_experts |= tensor->count > 1;
    }
    if (layers->group_count == 0)
        return CLI_FAIL(error, "%s has no linear layer of %s type: see 'clinear inspect'",
                        arguments->model, arguments->type_count ? "that" : "a supported");
    qsort(layers->groups, layers->group_count, sizeof *layers->groups, by_weights);
    return CLINEAR_OK;
}

static cli_group *group_to_load(const cli_layers *layers, const clinear_tensor *tensor)
{
    return cli_is_linear(layers, tensor) && !tensor->unusable ? group_of(layers, tensor) : NULL;
}

clinear_status cli_layers_load(cli_layers *layers, clinear_context *context, clinear_error *error)
{
    const clinear_device_info *device = clinear_context_device(context);
    const clinear_tensor *tensor;
    uint64_t total = 0, done = 0;
    for (size_t i = 0; (tensor = clinear_gguf_at(layers->gguf, i)); i++)
        total += group_to_load(layers, tensor) ? tensor->bytes : 0;
    if (total > device->memory_bytes)
        return CLI_FAIL(error,
                        "the model's layers take %s, and %s has %s: choose another --device, or a "
                        "smaller quantization",
                        cli_bytes(total).text, device->name, cli_bytes(device->memory_bytes).text);

    for (size_t i = 0; (tensor = clinear_gguf_at(layers->gguf, i)); i++) {
        cli_group *group = group_to_load(layers, tensor);
        for (uint64_t expert = 0; group && expert < tensor->count; expert++) {
            uint64_t bytes = tensor->bytes / tensor->count;
            cli_progress(done += bytes, total, "loading");
            CLI_TRY(cli_matrices_add(&group->matrices, context, tensor->name,
                                     (const uint8_t *)tensor->data + expert * bytes, CLINEAR_BORROW,
                                     error));
        }
    }
    return CLINEAR_OK;
}

void cli_layers_close(cli_layers *layers)
{
    for (size_t i = 0; i < layers->group_count; i++)
        cli_matrices_free(&layers->groups[i].matrices);
    free(layers->groups);
    clinear_gguf_close(layers->gguf);
}

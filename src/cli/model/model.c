#include "cli/model/model.h"

#include "base/host.h"
#include "base/sizes.h"
#include "cli/print.h"

#include <string.h>

enum {
    NAME_BYTES = 256,
    MOST_LAYERS = 1 << 12,
    MOST_HEADS = 1 << 10,
    MOST_WIDTH = 1 << 20,
    MOST_CONTEXT = 1 << 30
};

/* Where each layer has its own, the largest. */
static uint64_t size_named(const cli_model *model, const char *key, int64_t most)
{
    const clinear_value *architecture =
        clinear_gguf_value_find(model->linear.gguf, "general.architecture");
    if (!architecture || !architecture->text)
        return 0;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%.*s.%s", (int)cln_min(architecture->length, sizeof name),
             architecture->text, key);
    const clinear_value *value = clinear_gguf_value_find(model->linear.gguf, name);
    int64_t size = value ? value->integer : 0;
    for (clinear_value item = {0}; clinear_value_next(value, &item);)
        size = item.integer > size ? item.integer : size;
    return size > 0 && size <= most ? (uint64_t)size : 0;
}

static uint64_t or_else(uint64_t size, uint64_t usual)
{
    return size ? size : usual;
}

static void read_sizes(cli_model *model)
{
    model->layers = size_named(model, "block_count", MOST_LAYERS);
    model->width = size_named(model, "embedding_length", MOST_WIDTH);
    model->trained_context = size_named(model, "context_length", MOST_CONTEXT);
    model->heads = size_named(model, "attention.head_count", MOST_HEADS);
    model->cache_heads =
        or_else(size_named(model, "attention.head_count_kv", MOST_HEADS), model->heads);
    uint64_t head_width = model->heads ? model->width / model->heads : 0;
    model->key_width = or_else(size_named(model, "attention.key_length", MOST_WIDTH), head_width);
    model->value_width =
        or_else(size_named(model, "attention.value_length", MOST_WIDTH), head_width);
    model->experts = size_named(model, "expert_count", MOST_LAYERS);
    model->picks = size_named(model, "expert_used_count", (int64_t)model->experts);
    model->state_heads = size_named(model, "ssm.time_step_rank", MOST_HEADS);
    model->state_rows = size_named(model, "ssm.inner_size", MOST_WIDTH);
    model->state_width = size_named(model, "ssm.state_size", MOST_WIDTH);
    model->mixing_width = size_named(model, "wkv.head_size", (int64_t)model->width);
    model->image_side = size_named(model, "vision.image_size", MOST_WIDTH);
}

static void count_tensor(cli_model *model, const clinear_tensor *tensor)
{
    const char *name = tensor->name;
    model->bytes += tensor->bytes;
    if (strstr(name, "_exps."))
        model->expert_bytes += tensor->bytes;
    if (strstr(name, "token_embd.") && !cli_is_output(&model->linear, tensor))
        model->embedding_bytes += tensor->bytes;
    if (cli_is_output(&model->linear, tensor))
        model->vocabulary = tensor->n;
    model->attention_layers += strstr(name, ".attn_output.weight") != NULL;
    model->recurrent_layers += strstr(name, ".ssm_out.weight") != NULL;
    model->norms_heads |= strstr(name, ".attn_q_norm.") != NULL;
    model->corrects |=
        strstr(name, ".ssm_beta.") || strstr(name, ".ssm_ba.") || strstr(name, ".time_mix_k_k.");
    model->mixing_layers += strstr(name, ".time_mix_output.weight") != NULL;
    model->has_bonus |= strstr(name, ".time_mix_first.") != NULL;
}

clinear_status cli_model_open(const cli_arguments *arguments, cli_model *model,
                              clinear_error *error)
{
    *model = (cli_model){.path = arguments->model};
    CLI_TRY(cli_layers_open(arguments, &model->linear, error));
    read_sizes(model);
    const clinear_tensor *tensor;
    for (size_t i = 0; (tensor = clinear_gguf_at(model->linear.gguf, i)); i++)
        count_tensor(model, tensor);
    return CLINEAR_OK;
}

void cli_model_close(cli_model *model)
{
    cli_layers_close(&model->linear);
}

clinear_status cli_model_check_size(const cli_model *model, const clinear_device_info *device,
                                    clinear_error *error)
{
    uint64_t room = cln_host_bytes() + (device->unified_memory ? 0 : device->memory_bytes);
    if (model->bytes <= room)
        return CLINEAR_OK;
    return CLI_FAIL(error,
                    "%s takes %s, and this machine has %s with its device: choose a smaller model "
                    "or quantization",
                    model->path, cli_bytes(model->bytes).text, cli_bytes(room).text);
}

const clinear_tensor *cli_sibling_of(const cli_model *model, const clinear_tensor *tensor,
                                     const char *own, const char *part)
{
    const char *at = strstr(tensor->name, own);
    const clinear_tensor *sibling = NULL;
    char name[NAME_BYTES];
    if (at && at - tensor->name < NAME_BYTES) {
        snprintf(name, sizeof name, "%.*s%s%s", (int)(at - tensor->name), tensor->name, part,
                 at + strlen(own));
        clinear_gguf_find(model->linear.gguf, name, &sibling, NULL);
    }
    return sibling;
}

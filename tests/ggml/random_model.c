/* Only hyperparameters are known here. The tensors' names and shapes are asked of llama.cpp. */
#include "ggml/random_model.h"

#include "support/random.h"
#include "support/suite.h"

#include <gguf.h>
#include <llama.h>

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARENA_BYTES = 256 << 20, MOST_LISTED = 16, ADAPTER_RANK = 8 };

static const char usual_keys[] =
    "vocab_size=301 context_length=1024 embedding_length=128 block_count=2 "
    "feed_forward_length=160 attention.head_count=2 attention.head_count_kv=1 logit_scale=1.0 "
    "attention.layer_norm_epsilon=0.00001 attention.layer_norm_rms_epsilon=0.00001 "
    "use_parallel_residual=true ";

/* ---- Metadata -------------------------------------------------------------------------------- */

static void set_key(struct gguf_context *file, const char *key, char *value)
{
    if (*value == '[') {
        int32_t list[MOST_LISTED];
        size_t count = 0;
        while (*value != ']')
            list[count++] = (int32_t)strtol(value + 1, &value, 10);
        gguf_set_arr_data(file, key, GGUF_TYPE_INT32, list, count);
    } else if (*value == 't' || *value == 'f') {
        gguf_set_val_bool(file, key, *value == 't');
    } else if (strchr(value, '.')) {
        gguf_set_val_f32(file, key, strtof(value, NULL));
    } else {
        gguf_set_val_u32(file, key, (uint32_t)strtoul(value, NULL, 10));
    }
}

static struct gguf_context *describe(const model_recipe *recipe)
{
    struct gguf_context *file = gguf_init_empty();
    gguf_set_val_str(file, "general.architecture", recipe->architecture);
    gguf_set_val_str(file, "tokenizer.ggml.model", "none");
    gguf_set_val_u32(file, "tokenizer.ggml.token_type_count", 2);
    char keys[2048], key[128];
    snprintf(keys, sizeof keys, "%s%s", usual_keys, recipe->keys ? recipe->keys : "");
    for (char *rest = keys, *name; (name = strtok_r(rest, "= ", &rest));) {
        snprintf(key, sizeof key, "%s.%s", recipe->architecture, name);
        set_key(file, key, strtok_r(rest, " ", &rest));
    }
    return file;
}

/* ---- Tensors --------------------------------------------------------------------------------- */

typedef struct {
    const model_recipe *recipe;
    struct ggml_context *arena;
    struct gguf_context *file;
    bool twin;
} writer;

static bool is_named(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

/* Products keep their inputs' size, and factors stay near one. */
static void fill(struct ggml_tensor *tensor)
{
    random_state random = {0};
    for (const char *letter = tensor->name; *letter; letter++)
        random.seed = random_bits(&random) + (unsigned char)*letter;
    bool is_factor = is_named(tensor->name, "*@(norm|_ln|rope_|scale)*weight"),
         is_decay = is_named(tensor->name, "*ssm_a");
    float centre = is_decay ? -0.5F : (float)is_factor,
          spread = centre != 0 || ggml_is_vector(tensor) ? 0.2F : sqrtf(3 / (float)tensor->ne[0]);
    for (int64_t i = 0; i < ggml_nelements(tensor); i++)
        ((float *)tensor->data)[i] = centre + spread * random_float(&random);
}

static void add_tensor(const writer *to, const char *name, const int64_t *sizes,
                       enum ggml_type type)
{
    struct ggml_tensor *floats = ggml_new_tensor(to->arena, GGML_TYPE_F32, GGML_MAX_DIMS, sizes),
                       *stored = floats;
    fill(ggml_set_name(floats, name));
    if (type != GGML_TYPE_F32 && !ggml_is_vector(floats) && sizes[0] % ggml_blck_size(type) == 0 &&
        !is_named(name, "*@(norm|conv|ssm_[ad]|bias|gate_inp|position|token_types)?(.*|1d.*)")) {
        stored = ggml_set_name(ggml_new_tensor(to->arena, type, GGML_MAX_DIMS, sizes), name);
        float *importance = ggml_new_tensor_1d(to->arena, GGML_TYPE_F32, sizes[0])->data;
        for (int64_t i = 0; i < sizes[0]; i++)
            importance[i] = 1;
        ggml_quantize_chunk(type, floats->data, stored->data, 0, ggml_nrows(floats), sizes[0],
                            importance);
        ggml_get_type_traits(type)->to_float(stored->data, floats->data, ggml_nelements(floats));
    }
    gguf_add_tensor(to->file, to->twin ? floats : stored);
}

/* llama.cpp offers every tensor that is optional, too. Only its users' usual ones are kept. */
static bool is_wanted(const writer *to, const struct ggml_tensor *tensor)
{
    const char *architecture = to->recipe->architecture;
    if (is_named(tensor->name, "@(*scale|cls*|*rope_factors*|*ffn_act*|*__missing__*)") ||
        ggml_is_empty(tensor))
        return false;
    if (is_named(architecture, "@(llama|granite*|qwen3*|gemma*)") &&
        is_named(tensor->name, "*@(attn|ffn)_*.bias"))
        return false;
    if (is_named(architecture, "rwkv6qwen2") && is_named(tensor->name, "*time_mix_first*"))
        return false;
    return gguf_find_tensor(to->file, tensor->name) < 0;
}

static void add_weights(struct ggml_tensor *tensor, void *data)
{
    const writer *to = data;
    if (is_wanted(to, tensor))
        add_tensor(to, tensor->name, tensor->ne, to->recipe->type);
}

static void add_adapter_pair(struct ggml_tensor *tensor, void *data)
{
    const int64_t *sizes = tensor->ne;
    char name[2 * GGML_MAX_NAME];
    if (!is_named(tensor->name, "*@(attn_@(q|k|v|output)|ffn_@(up|gate|down)?(_exps)).weight"))
        return;
    snprintf(name, sizeof name, "%s.lora_a", tensor->name);
    add_tensor(data, name, (int64_t[]){sizes[0], ADAPTER_RANK, sizes[2], 1}, GGML_TYPE_F32);
    snprintf(name, sizeof name, "%s.lora_b", tensor->name);
    add_tensor(data, name, (int64_t[]){ADAPTER_RANK, sizes[1], sizes[2], 1}, GGML_TYPE_F32);
}

static void write_tensors(writer to, llama_model_set_tensor_data_t add, const char *path)
{
    struct gguf_context *header = describe(to.recipe);
    struct llama_model_params params = llama_model_default_params();
    params.devices = (ggml_backend_dev_t[]){NULL};
    to.arena = ggml_init((struct ggml_init_params){.mem_size = ARENA_BYTES});
    struct llama_model *model = llama_model_init_from_user(header, add, &to, params);
    ck_assert_msg(model, "llama.cpp cannot lay out %s", to.recipe->architecture);
    ck_assert(gguf_write_to_file(to.file, path, false));
    llama_model_free(model);
    gguf_free(header);
    gguf_free(to.file);
    ggml_free(to.arena);
}

void write_model(const model_recipe *recipe, const char *path, bool twin)
{
    write_tensors((writer){recipe, .file = describe(recipe), .twin = twin}, add_weights, path);
}

void write_adapter(const model_recipe *recipe, const char *path)
{
    struct gguf_context *file = gguf_init_empty();
    gguf_set_val_str(file, "general.architecture", recipe->architecture);
    gguf_set_val_str(file, "general.type", "adapter");
    gguf_set_val_str(file, "adapter.type", "lora");
    gguf_set_val_f32(file, "adapter.lora.alpha", ADAPTER_RANK / 2.0F);
    write_tensors((writer){recipe, .file = file}, add_adapter_pair, path);
}

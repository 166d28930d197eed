#include "ggml/conversation.h"

#include "driver/double.h"
#include "ggml/rig.h"
#include "support/random.h"

#include <ggml-backend-impl.h>

#include <stdlib.h>

/* The batches that all releases of llama.cpp take are deprecated in the newest. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { USUAL_PROMPT_TOKENS = 37, SINGLE_TOKENS = 4, SHIFTED = 5, SEQUENCE_CELLS = 512 };

typedef struct {
    const conversation *script;
    struct llama_model *model;
    struct llama_context *context;
    struct llama_adapter_lora *adapter;
    struct llama_sampler *sampler;
    int sequences, position;
    random_state random;
    transcript kept;
} speaker;

static struct llama_model *load(const conversation *script, const char *path, bool on_cpu)
{
    struct llama_model_params params = llama_model_default_params();
    const struct llama_model_tensor_buft_override overrides[] = {
        {script->kept_on_host, ggml_backend_cpu_buffer_type()}, {NULL, NULL}};
    ggml_backend_dev_t none[] = {NULL};
    params.devices = on_cpu ? none : NULL;
    params.tensor_buft_overrides = overrides;
    params.n_gpu_layers = script->layers ? script->layers : -1;
#if GGML_BACKEND_API_VERSION < 3
    params.use_mmap = !script->no_mmap;
#else
    params.load_mode = script->no_mmap ? LLAMA_LOAD_MODE_NONE : LLAMA_LOAD_MODE_MMAP;
#endif
    const enum llama_split_mode by_tensor = LLAMA_SPLIT_MODE_ROW + 1; /* unnamed in 0.9.11 */
    params.split_mode = script->splits_tensors && !on_cpu ? by_tensor : LLAMA_SPLIT_MODE_LAYER;
    params.use_extra_bufts = false;
    struct llama_model *model = llama_model_load_from_file(path, params);
    ck_assert_msg(model, "%s", rig_last_words());
    return model;
}

static struct llama_sampler *sampler_for(int sampling)
{
    struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
    if (sampling == SAMPLES_GREEDILY)
        return llama_sampler_chain_add(chain, llama_sampler_init_greedy()), chain;
    if (sampling == SAMPLES_AS_USUAL)
        llama_sampler_chain_add(chain, llama_sampler_init_top_k(40));
    llama_sampler_chain_add(chain, llama_sampler_init_temp(0.05F));
    llama_sampler_chain_add(chain, llama_sampler_init_top_p(0.95F, 1));
    llama_sampler_chain_add(chain, llama_sampler_init_min_p(0.05F, 1));
    llama_sampler_chain_add(chain, llama_sampler_init_dist(1));
    return chain;
}

static void open_context(speaker *own)
{
    const conversation *script = own->script;
    struct llama_context_params params = llama_context_default_params();
    params.n_seq_max = (uint32_t)own->sequences;
    params.n_ctx =
        params.n_seq_max * SEQUENCE_CELLS * (script->prompt_tokens < SEQUENCE_CELLS ? 1 : 2);
    params.n_threads = params.n_threads_batch = 1;
    params.flash_attn_type =
        script->no_flash ? LLAMA_FLASH_ATTN_TYPE_DISABLED : LLAMA_FLASH_ATTN_TYPE_AUTO;
    params.type_k = script->key_type ? script->key_type : GGML_TYPE_F16;
    params.type_v = script->value_type ? script->value_type : GGML_TYPE_F16;
    params.kv_unified = script->unified;
    params.embeddings = script->embeds;
    params.offload_kqv = !script->cache_on_host;
    struct llama_sampler_seq_config sampled = {0, own->sampler};
    params.samplers = &sampled, params.n_samplers = own->sampler != NULL;
    llama_free(own->context);
    own->context = llama_init_from_model(own->model, params);
    ck_assert_msg(own->context, "%s", rig_last_words());
    if (own->adapter)
        ck_assert_int_eq(llama_set_adapters_lora(own->context, &own->adapter, 1, &(float){1}), 0);
}

static void keep_row(transcript *kept, const float *row, size_t width)
{
    ck_assert_ptr_nonnull(row);
    kept->width = width;
    kept->values = realloc(kept->values, (kept->rows + 1) * width * sizeof *row);
    memcpy(kept->values + kept->rows++ * width, row, width * sizeof *row);
}

/* A token is kept as its bits, so that no other is near it. */
static void keep_outputs(speaker *own, int tokens)
{
    struct llama_context *from = own->context;
    size_t width = (size_t)llama_model_n_embd(own->model);
    if (own->sampler) {
        llama_token token = llama_get_sampled_token_ith(from, tokens - 1);
        ck_assert_int_ge(token, 0);
        llama_sampler_accept(own->sampler, token);
        float bits[16];
        for (int i = 0; i < COUNT(bits); i++)
            bits[i] = token >> i & 1 ? 1 : -1;
        keep_row(&own->kept, bits, COUNT(bits));
    } else if (own->script->embeds && llama_pooling_type(from) != LLAMA_POOLING_TYPE_NONE) {
        for (int i = 0; i < own->sequences; i++)
            keep_row(&own->kept, llama_get_embeddings_seq(from, i), width);
    } else {
        if (!own->script->embeds)
            width = (size_t)llama_vocab_n_tokens(llama_model_get_vocab(own->model));
        for (int i = 0; i < tokens; i++)
            keep_row(
                &own->kept,
                (own->script->embeds ? llama_get_embeddings_ith : llama_get_logits_ith)(from, i),
                width);
    }
}

/* So many random tokens for each sequence, in one batch. */
static void say(speaker *own, int tokens)
{
    struct llama_batch batch = llama_batch_init(tokens * own->sequences, 0, 1);
    uint64_t vocabulary = (uint64_t)llama_vocab_n_tokens(llama_model_get_vocab(own->model));
    for (int i = 0; i < tokens * own->sequences; i = ++batch.n_tokens) {
        batch.token[i] = (llama_token)random_below(&own->random, vocabulary);
        batch.pos[i] = own->position + i % tokens;
        batch.n_seq_id[i] = 1;
        batch.seq_id[i][0] = i / tokens;
        batch.logits[i] = (int8_t)(!own->sampler || i == tokens - 1);
    }
    size_t launches = driver.launches;
    ck_assert_msg(llama_decode(own->context, batch) == 0, "%s", rig_last_words());
    own->position += tokens;
    own->kept.token_launches = driver.launches - launches;
    keep_outputs(own, batch.n_tokens);
    llama_batch_free(batch);
}

static void shift(speaker *own)
{
    llama_memory_t memory = llama_get_memory(own->context);
    ck_assert(llama_memory_seq_rm(memory, -1, 1, 1 + SHIFTED));
    for (int sequence = 0; sequence < own->sequences; sequence++)
        llama_memory_seq_add(memory, sequence, 1 + SHIFTED, -1, -SHIFTED);
    own->position -= SHIFTED;
}

static void move_to_new_context(speaker *own)
{
    size_t size = llama_state_get_size(own->context);
    uint8_t *state = malloc(size);
    size = llama_state_get_data(own->context, state, size);
    open_context(own);
    ck_assert_uint_eq(llama_state_set_data(own->context, state, size), size);
    free(state);
}

transcript converse(const conversation *script, const char *model, const char *adapter, bool on_cpu)
{
    speaker own = {script, load(script, model, on_cpu),
                   .sequences = script->sequences ? script->sequences : 1};
    if (script->adapted)
        ck_assert_ptr_nonnull(own.adapter = llama_adapter_lora_init(own.model, adapter));
    own.sampler = script->sampling ? sampler_for(script->sampling) : NULL;
    open_context(&own);
    say(&own, script->prompt_tokens ? script->prompt_tokens : USUAL_PROMPT_TOKENS);
    size_t builds = driver.sources + driver.binaries;
    for (int step = 0; step < SINGLE_TOKENS && !script->embeds; step++) {
        if (step == 1 && script->shifts)
            shift(&own);
        if (step == 2 && script->restores)
            move_to_new_context(&own);
        say(&own, 1);
        if (step == 0)
            builds = driver.sources + driver.binaries;
    }
    own.kept.late_builds = driver.sources + driver.binaries - builds;
    llama_free(own.context);
    llama_sampler_free(own.sampler);
    llama_model_free(own.model);
    return own.kept;
}

#include "ggml/logits.h"

#include "base/store.h"

/* The batches that all releases of llama.cpp take are deprecated in the newest. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* The `index`-th token of all sequences together. Ours is the last of them. */
static void add_token(struct llama_batch *batch, int index, int sequences, int vocabulary)
{
    int at = batch->n_tokens++, position = index / sequences,
        sequence = sequences - 1 - index % sequences;
    batch->token[at] = (llama_token)((uint32_t)(position + 1000 * sequence + 1) * 2654435761U /
                                     256 % (uint32_t)vocabulary);
    batch->pos[at] = position;
    batch->n_seq_id[at] = 1;
    batch->seq_id[at][0] = sequence;
    batch->logits[at] = (int8_t)(sequence == 0);
}

static uint64_t feed(struct llama_context *context, feeding how, int vocabulary)
{
    int sequences = how.strangers + 1;
    struct llama_batch batch = llama_batch_init(how.batch, 0, 1);
    uint64_t hash = 1;
    for (int done = 0; done < how.tokens * sequences && hash;) {
        for (batch.n_tokens = 0; batch.n_tokens < how.batch && done < how.tokens * sequences;)
            add_token(&batch, done++, sequences, vocabulary);
        hash = llama_decode(context, batch) == 0 ? hash : 0;
        for (int i = 0; i < batch.n_tokens && hash; i++)
            if (batch.logits[i])
                hash = cln_hash(hash, llama_get_logits_ith(context, i),
                                (size_t)vocabulary * sizeof(float));
    }
    llama_batch_free(batch);
    return hash;
}

uint64_t hash_of_logits(const char *path, feeding how)
{
    struct llama_model_params placing = llama_model_default_params();
    placing.n_gpu_layers = how.layers ? how.layers : -1;
    struct llama_model *model = llama_model_load_from_file(path, placing);
    if (!model)
        return 0;
    struct llama_context_params params = llama_context_default_params();
    params.n_seq_max = (uint32_t)how.strangers + 1;
    params.n_ctx = params.n_seq_max * (uint32_t)GGML_PAD(how.tokens, 256);
    params.n_threads = params.n_threads_batch = 1;
    params.type_k = params.type_v = how.cache ? how.cache : GGML_TYPE_F16;
    params.kv_unified = !how.apart;
    params.flash_attn_type =
        how.no_flash ? LLAMA_FLASH_ATTN_TYPE_DISABLED : LLAMA_FLASH_ATTN_TYPE_AUTO;
    params.offload_kqv = !how.cache_on_host;
    struct llama_context *context = llama_init_from_model(model, params);
    uint64_t hash =
        context ? feed(context, how, llama_vocab_n_tokens(llama_model_get_vocab(model))) : 0;
    llama_free(context);
    llama_model_free(model);
    return hash;
}

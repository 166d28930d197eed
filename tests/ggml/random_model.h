/* Small models with random weights, as files that llama.cpp loads. */
#ifndef TESTS_RANDOM_MODEL_H
#define TESTS_RANDOM_MODEL_H

#include <ggml.h>

typedef struct {
    const char *architecture;
    const char *keys; /* beyond the usual ones: "block_count=6 logit_scale=0.5 a.list=[0,2]" */
    enum ggml_type type;
} model_recipe;

/* A twin has the same values, in F32: ggml's CPU code then rounds no activation. */
void write_model(const model_recipe *recipe, const char *path, bool twin);

/* A LoRA adapter for every matrix of the layers. */
void write_adapter(const model_recipe *recipe, const char *path);

#endif

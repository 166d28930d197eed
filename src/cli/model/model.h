/* What a GGUF file tells of the work and the memory that its model takes under llama.cpp. */
#ifndef CLI_MODEL_H
#define CLI_MODEL_H

#include "cli/measure/layers.h"

/* A size that the file lacks, or that makes no sense, is 0. */
typedef struct cli_model {
    const char *path;
    cli_layers linear;
    uint64_t layers, width, vocabulary, trained_context;
    uint64_t bytes, expert_bytes, embedding_bytes; /* the first includes the others */

    uint64_t attention_layers, heads, cache_heads, key_width, value_width;
    bool norms_heads;
    uint64_t experts, picks;
    uint64_t recurrent_layers, state_heads, state_rows, state_width;
    bool corrects;
    uint64_t mixing_layers, mixing_width; /* RWKV's; the second is of a head */
    bool has_bonus;
    uint64_t image_side; /* of a vision encoder, in pixels */
} cli_model;

/* Close it even if this fails. */
clinear_status cli_model_open(const cli_arguments *arguments, cli_model *model,
                              clinear_error *error);
void cli_model_close(cli_model *model);

/* Fails if the device and the host together cannot hold it. */
clinear_status cli_model_check_size(const cli_model *model, const clinear_device_info *device,
                                    clinear_error *error);

/* The tensor that has `part` in the place of `own` in this one's name, or NULL. */
const clinear_tensor *cli_sibling_of(const cli_model *model, const clinear_tensor *tensor,
                                     const char *own, const char *part);

#endif

/* A model's linear layers, in groups of one type and shape. */
#ifndef CLI_LAYERS_H
#define CLI_LAYERS_H

#include "cli/arguments.h"
#include "cli/measure/matrix.h"

#include <clinear_gguf.h>

/* The prompt that stands for all prompts. */
enum { CLI_PROMPT_TOKENS = 128 };

typedef struct cli_group {
    cli_matrices matrices; /* only the type and shape, until they are loaded */
    size_t tensors;
    bool is_output; /* a prompt needs it for its last token alone */
} cli_group;

typedef struct cli_layers {
    clinear_gguf *gguf;
    bool has_output;   /* if not, the token embedding doubles as the output layer */
    cli_group *groups; /* most weights first */
    size_t group_count;
    size_t left_out;                /* layers whose type is unsupported, or was not asked for */
    uint64_t bytes, left_out_bytes; /* the first includes the second */
    bool has_experts;
} cli_layers;

/* Close the layers even if this fails. */
clinear_status cli_layers_open(const cli_arguments *arguments, cli_layers *layers,
                               clinear_error *error);

/* Whether it has the taps of a vision encoder's convolution, which are no linear layer. */
bool cli_cuts_patches(const clinear_tensor *tensor);

bool cli_is_linear(const cli_layers *layers, const clinear_tensor *tensor);
bool cli_is_output(const cli_layers *layers, const clinear_tensor *tensor);

/* Loads every matrix, in place where the device allows. */
clinear_status cli_layers_load(cli_layers *layers, clinear_context *context, clinear_error *error);
void cli_layers_close(cli_layers *layers);

#endif

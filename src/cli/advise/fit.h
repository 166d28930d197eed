/* Where a model and its context find room, by arithmetic. llama.cpp's --fit has the last word. */
#ifndef CLI_FIT_H
#define CLI_FIT_H

#include "cli/model/model.h"

typedef struct cli_room {
    uint64_t device, host; /* bytes */
    bool is_shared;        /* the first is part of the second */
} cli_room;

typedef struct cli_fit {
    uint64_t context; /* less than was asked for, if the machine cannot hold that */
    uint64_t
        whole_bytes;     /* with the context that was asked for, an f16 cache and room to work in */
    bool shrinks_cache;  /* to Q8_0 */
    bool leaves_experts; /* to the CPU */
    uint64_t layers;     /* on the device: CLI_ALL_LAYERS, or fewer than the model has */
} cli_fit;

enum { CLI_ALL_LAYERS = 999 };

/* As much on the device as it holds. With no room there, the model is on the CPU. */
cli_fit cli_fit_model(const cli_model *model, uint64_t context, cli_room room);

#endif

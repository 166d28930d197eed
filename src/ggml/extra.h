/* A program may build ggml with longer names, as stable-diffusion.cpp does. That moves the one
 * field of a tensor that comes after its name. */
#ifndef PLUGIN_EXTRA_H
#define PLUGIN_EXTRA_H

#include <ggml.h>

enum { PLUGIN_MOST_ADDED_BYTES = 448 };

/* Beyond GGML_MAX_NAME. It is set before any tensor is seen. */
extern size_t plugin_added_name_bytes;

/* For a tensor that ggml is to read whole. */
typedef struct {
    struct ggml_tensor tensor;
    char room[PLUGIN_MOST_ADDED_BYTES];
} plugin_whole_tensor;

static inline void **plugin_extra_of(struct ggml_tensor *tensor)
{
    return (void **)((char *)tensor + offsetof(struct ggml_tensor, extra) +
                     plugin_added_name_bytes);
}

#endif

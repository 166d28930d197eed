/* Where the ggml of Ollama before 0.30 differs from all others. `clinear setup` tells which it is.
 */
#ifndef PLUGIN_DIALECT_H
#define PLUGIN_DIALECT_H

#include <ggml-backend.h>

#if PLUGIN_FOR_OLLAMA

#define PLUGIN_AND_BATCH_SIZE , int batch_size __attribute__((unused))

static inline bool plugin_is_computed(const struct ggml_tensor *node)
{
    return node != NULL;
}

/* Ollama tells devices apart by these. */
static inline void plugin_complete_props(struct ggml_backend_dev_props *props)
{
    props->id = props->name;
    props->library = "CLINEAR";
    props->integrated = props->type == GGML_BACKEND_DEVICE_TYPE_IGPU;
}

#else

#define PLUGIN_AND_BATCH_SIZE

/* A graph may hold nodes that this run is to leave out. */
static inline bool plugin_is_computed(const struct ggml_tensor *node)
{
    return node->flags & GGML_TENSOR_FLAG_COMPUTE;
}

/* Whether the model may be mapped. Earlier releases have padding there. */
static inline void plugin_complete_props(struct ggml_backend_dev_props *props)
{
    ((bool *)props)[offsetof(struct ggml_backend_dev_props, caps.events) + sizeof(bool)] = true;
}

#endif

#endif

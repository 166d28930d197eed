/* The backend: it computes the runs of products that ggml's scheduler cuts out of a graph. */
#ifndef PLUGIN_BACKEND_H
#define PLUGIN_BACKEND_H

#include <ggml-backend-impl.h>

/* The context of `device` is a plugin_device. Creating returns NULL on failure. */
ggml_backend_t plugin_backend_create(ggml_backend_dev_t device);
bool plugin_backend_supports(ggml_backend_dev_t device, const struct ggml_tensor *node);

void plugin_backend_set_threads(ggml_backend_t backend, int threads);

#endif

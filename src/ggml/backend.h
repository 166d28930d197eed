/* What ggml runs graphs on. A device may have several: one for each context of a model. */
#ifndef PLUGIN_BACKEND_H
#define PLUGIN_BACKEND_H

#include <ggml-backend-impl.h>

/* The context of `device` is a plugin_device. NULL on failure. */
ggml_backend_t plugin_backend_create(ggml_backend_dev_t device);

#endif

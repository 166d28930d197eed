/* What ggml gets when it loads the plug-in: a registry of GPUs. */
#ifndef PLUGIN_REGISTRY_H
#define PLUGIN_REGISTRY_H

#include <ggml-backend.h>

/* NULL, with the reason in the log, if there is nothing to offer. The answer never changes.
 * `home` is the folder of the plug-in, or NULL; it must last. */
ggml_backend_reg_t plugin_registry(const char *home);

#endif

/* Host memory that the device copies to and from at full speed. */
#ifndef PLUGIN_PINNED_H
#define PLUGIN_PINNED_H

#include <ggml-backend-impl.h>

/* The buffer type's context is a plugin_device. */
extern const struct ggml_backend_buffer_type_i plugin_pinned_interface;

#endif

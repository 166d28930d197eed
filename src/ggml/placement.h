/* Which buffers the device gets, and which stay on the host. The context of the type is a
 * plugin_device. */
#ifndef PLUGIN_PLACEMENT_H
#define PLUGIN_PLACEMENT_H

#include <ggml-backend-impl.h>

extern const struct ggml_backend_buffer_type_i plugin_buffer_type_interface;

#endif

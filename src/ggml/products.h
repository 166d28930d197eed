/* ggml's MUL_MAT and MUL_MAT_ID. A node's sources are w, x and, for experts, the picks. The weights
 * are on the device; x, the picks and the node itself are in host memory. */
#ifndef PLUGIN_PRODUCTS_H
#define PLUGIN_PRODUCTS_H

#include "ggml/stream.h"

bool plugin_supports_product(plugin_device *device, const struct ggml_tensor *node);

/* The result is complete after the stream's next wait. */
bool plugin_mul_mat(plugin_stream *stream, const struct ggml_tensor *node);
bool plugin_mul_mat_id(plugin_stream *stream, const struct ggml_tensor *node);

/* ---- Parts that the two share ---------------------------------------------------------------- */

/* m rows of x by the first matrix of w. */
plugin_product plugin_product_of(const struct ggml_tensor *w, size_t m);

/* How many rows of x, and of the result, fit in the stages. */
size_t plugin_rows_at_once(const plugin_device *device, const struct ggml_tensor *w);

#endif

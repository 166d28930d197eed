#include "ggml/products.h"

#include "ggml/report.h"
#include "ggml/weights.h"

/* ggml's types are GGUF's, and so are ours. */
static bool suits_as_w(const struct ggml_tensor *w, bool stacked)
{
    const clinear_type_info *type = clinear_type_get(w->type);
    return type && type->supported && !ggml_is_empty(w) && ggml_is_contiguous(w) &&
           (stacked || w->ne[2] == 1) && w->ne[3] == 1;
}

static bool has_packed_rows(const struct ggml_tensor *tensor, enum ggml_type type)
{
    return tensor->type == type && tensor->nb[0] == ggml_type_size(type);
}

/* The number of rows plays no part: llama.cpp places a weight by its answer for 512. Admission
 * comes last because it sets memory aside. */
bool plugin_supports_product(plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *w = node->src[0];
    bool experts = node->op == GGML_OP_MUL_MAT_ID;
    return suits_as_w(w, experts) && has_packed_rows(node->src[1], GGML_TYPE_F32) &&
           (!experts || has_packed_rows(node->src[2], GGML_TYPE_I32)) &&
           node->type == GGML_TYPE_F32 && plugin_rows_at_once(device, w) > 0 &&
           plugin_weights_admit(device, w);
}

plugin_product plugin_product_of(const struct ggml_tensor *w, size_t m)
{
    return (plugin_product){
        .w = plugin_weights_buffer(w),
        .w_offset = plugin_weights_offset(w),
        .type = w->type,
        .m = m,
        .n = (uint64_t)w->ne[1],
        .k = (uint64_t)w->ne[0],
    };
}

size_t plugin_rows_at_once(const plugin_device *device, const struct ggml_tensor *w)
{
    return device->stage_bytes / sizeof(float) / (size_t)MAX(w->ne[0], w->ne[1]);
}

bool plugin_mul_mat(plugin_stream *stream, const struct ggml_tensor *node)
{
    const struct ggml_tensor *w = node->src[0], *x = node->src[1];
    size_t total = (size_t)ggml_nrows(x), at_once = plugin_rows_at_once(stream->device, w);
    for (size_t first = 0; first < total; first += at_once) {
        plugin_rows rows = {.first = first, .count = MIN(at_once, total - first)};
        plugin_product product = plugin_product_of(w, rows.count);
        char *y = (char *)node->data + first * node->nb[1];
        if (!plugin_stream_send(stream, x, rows) || !plugin_stream_multiply(stream, &product) ||
            !plugin_stream_receive(stream, y, rows.count * node->nb[1]))
            return false;
    }
    return true;
}

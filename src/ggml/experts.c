/* MUL_MAT_ID: each token picks some matrices from a stack, and gets a row of the result from each.
 * Its picks either share one row of x or have a row each. */
#include "ggml/products.h"
#include "ggml/report.h"

#include <stdlib.h>
#include <string.h>

/* One row of the result. */
typedef struct {
    size_t expert, x_row, y_row;
} pick;

static size_t picks_per_token(const struct ggml_tensor *node)
{
    return (size_t)node->ne[1];
}

static int32_t expert_for(const struct ggml_tensor *node, size_t y_row)
{
    const struct ggml_tensor *picks = node->src[2];
    size_t token = y_row / picks_per_token(node);
    const int32_t *experts = (const int32_t *)((const char *)picks->data + token * picks->nb[1]);
    return experts[y_row % picks_per_token(node)];
}

static size_t x_row_for(const struct ggml_tensor *node, size_t y_row)
{
    size_t token = y_row / picks_per_token(node), rows_per_token = (size_t)node->src[1]->ne[1];
    return token * rows_per_token + y_row % picks_per_token(node) % rows_per_token;
}

static bool check_picks(const struct ggml_tensor *node)
{
    for (size_t row = 0, rows = (size_t)ggml_nrows(node); row < rows; row++) {
        int32_t expert = expert_for(node, row);
        if (expert < 0 || expert >= node->src[0]->ne[2])
            return PLUGIN_FAIL("%s has no expert %d", node->src[0]->name, expert);
    }
    return true;
}

/* ---- One token: all its experts in one launch ------------------------------------------------ */

static bool fits_one_launch(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *x = node->src[1];
    return node->ne[2] == 1 && (x->ne[1] == 1 || x->ne[1] == node->ne[1]) &&
           picks_per_token(node) <=
               MIN(PLUGIN_MAX_PICKS, plugin_rows_at_once(device, node->src[0]));
}

static bool multiply_token(plugin_stream *stream, const struct ggml_tensor *node)
{
    const struct ggml_tensor *w = node->src[0], *x = node->src[1];
    plugin_product product = plugin_product_of(w, 1);
    product.batch = (uint32_t)picks_per_token(node);
    product.expert_count = (uint32_t)w->ne[2];
    product.x_flags = x->ne[1] == 1 ? CLINEAR_SHARED : 0;
    return plugin_send_rows(stream, x, 0, (size_t)x->ne[1]) &&
           plugin_stream_send_picks(stream, node->src[2]->data, product.batch) &&
           plugin_stream_multiply(stream, &product) &&
           plugin_stream_receive(stream, node->data, ggml_nbytes(node));
}

/* ---- Many tokens: rows grouped by expert, so that each matrix is read once ------------------- */

static int by_expert(const void *left, const void *right)
{
    const pick *a = left, *b = right;
    if (a->expert != b->expert)
        return a->expert < b->expert ? -1 : 1;
    return (a->y_row > b->y_row) - (a->y_row < b->y_row);
}

static bool gather(plugin_stream *stream, const struct ggml_tensor *x, const pick *picks,
                   size_t count)
{
    if (!plugin_stream_wait(stream))
        return false;
    for (size_t i = 0; i < count; i++)
        plugin_stream_stage(stream, x, picks[i].x_row, i);
    return plugin_stream_send(stream, count * ggml_row_size(x->type, x->ne[0]));
}

static bool multiply_groups(plugin_stream *stream, const struct ggml_tensor *w, const pick *picks,
                            size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && picks[end].expert == picks[first].expert)
            end++;
        plugin_product product = plugin_product_of(w, end - first);
        product.w_offset += picks[first].expert * w->nb[2];
        product.first_row = first;
        if (!plugin_stream_multiply(stream, &product))
            return false;
    }
    return true;
}

static bool scatter(plugin_stream *stream, const struct ggml_tensor *y, const pick *picks,
                    size_t count)
{
    size_t bytes = y->nb[1];
    if (!plugin_stream_receive(stream, stream->y.host, count * bytes) ||
        !plugin_stream_wait(stream))
        return false;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)y->data + picks[i].y_row * bytes, stream->y.host + i * bytes, bytes);
    return true;
}

static bool multiply_tokens(plugin_stream *stream, const struct ggml_tensor *node)
{
    const struct ggml_tensor *w = node->src[0], *x = node->src[1];
    size_t rows = (size_t)ggml_nrows(node), at_once = plugin_rows_at_once(stream->device, w);
    pick *picks = malloc(rows * sizeof *picks);
    if (!picks)
        return PLUGIN_FAIL("the host is out of memory");
    for (size_t row = 0; row < rows; row++)
        picks[row] = (pick){(size_t)expert_for(node, row), x_row_for(node, row), row};
    qsort(picks, rows, sizeof *picks, by_expert);

    bool ok = true;
    for (size_t first = 0; first < rows && ok; first += at_once) {
        size_t count = MIN(at_once, rows - first);
        ok = gather(stream, x, picks + first, count) &&
             multiply_groups(stream, w, picks + first, count) &&
             scatter(stream, node, picks + first, count);
    }
    free(picks);
    return ok;
}

bool plugin_mul_mat_id(plugin_stream *stream, const struct ggml_tensor *node)
{
    if (!check_picks(node))
        return false;
    return fits_one_launch(stream->device, node) ? multiply_token(stream, node)
                                                 : multiply_tokens(stream, node);
}

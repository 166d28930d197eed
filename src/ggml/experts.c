/* MUL_MAT_ID: each token picks some matrices from a stack, and gets a row of the result from each.
 * Its picks either share one row of x or have a row each. */
#include "ggml/products.h"
#include "ggml/report.h"

#include <stdlib.h>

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
    return plugin_stream_send(stream, x, (plugin_rows){.count = (size_t)x->ne[1]}) &&
           plugin_stream_send_picks(stream, node->src[2]->data, product.batch) &&
           plugin_stream_multiply(stream, &product) &&
           plugin_stream_receive(stream, node->data, ggml_nbytes(node));
}

/* ---- Many tokens: rows grouped by expert, so that each matrix is read once ------------------- */

static int by_expert(const void *left, const void *right)
{
    const plugin_pick *a = left, *b = right;
    if (a->expert != b->expert)
        return a->expert < b->expert ? -1 : 1;
    return (a->y_row > b->y_row) - (a->y_row < b->y_row);
}

static bool multiply_groups(plugin_stream *stream, const struct ggml_tensor *w, plugin_rows rows)
{
    const plugin_pick *picks = rows.picks + rows.first;
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        while (end < rows.count && picks[end].expert == picks[first].expert)
            end++;
        plugin_product product = plugin_product_of(w, end - first);
        product.w_offset += picks[first].expert * w->nb[2];
        product.first_row = first;
        if (!plugin_stream_multiply(stream, &product))
            return false;
    }
    return true;
}

static bool multiply_rows(plugin_stream *stream, const struct ggml_tensor *node, plugin_rows rows)
{
    if (!plugin_stream_send(stream, node->src[1], rows) ||
        !multiply_groups(stream, node->src[0], rows) ||
        !plugin_stream_receive(stream, stream->y.host, rows.count * node->nb[1]) ||
        !plugin_stream_wait(stream))
        return false;
    plugin_rows_scatter(rows, stream->y.host, node, stream->threads);
    return true;
}

static bool multiply_tokens(plugin_stream *stream, const struct ggml_tensor *node)
{
    size_t total = (size_t)ggml_nrows(node);
    plugin_pick *picks = malloc(total * sizeof *picks);
    if (!picks)
        return PLUGIN_FAIL("the host is out of memory");
    for (size_t row = 0; row < total; row++)
        picks[row] = (plugin_pick){(size_t)expert_for(node, row), x_row_for(node, row), row};
    qsort(picks, total, sizeof *picks, by_expert);

    bool ok = true;
    size_t at_once = plugin_rows_at_once(stream->device, node->src[0]);
    for (size_t first = 0; first < total && ok; first += at_once)
        ok = multiply_rows(stream, node, (plugin_rows){picks, first, MIN(at_once, total - first)});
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

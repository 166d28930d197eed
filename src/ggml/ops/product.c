/* MUL_MAT. Each matrix of w serves a run of x's along both outer sides, while a plan has one batch.
 */
#include "ggml/ops/operand.h"
#include "ggml/ops/table.h"

/* Tensors may outgrow an allocation for the sake of weights, as logits do. Attention's scores would
 * only fill the device on their way to and from the CPU's softmax. */
bool plugin_supports_mul_mat(const plugin_device *device, const struct ggml_tensor *node)
{
    bool has_weights =
        plugin_op_of(node->src[0]) == PLUGIN_NONE && (ggml_is_matrix(node->src[0]) || node->src[2]);
    return (has_weights || plugin_all_lie_whole(device, node)) &&
           plugin_suits_as_operand(device, node->src[0]) &&
           plugin_suits_as_operand(device, node->src[1]) && plugin_is_plain(node->src[1]->type) &&
           plugin_suits_as_operand(device, node);
}

/* Since ggml 1.0.0. Its ranks rise as precision falls, and 0 is no demand. */
bool plugin_keeps_x_precise(const struct ggml_tensor *node)
{
    enum { X_PRECISION = 3, RANK_OF_8_BITS = 30 };
    int rank = ggml_get_op_params_i32(node, X_PRECISION);
    return (plugin_op_of(node) == PLUGIN_MUL_MAT || plugin_op_of(node) == PLUGIN_MUL_MAT_ID) &&
           rank != 0 && rank < RANK_OF_8_BITS;
}

static bool has_evenly_spaced_rows(const struct ggml_tensor *tensor)
{
    return (tensor->ne[2] == 1 || tensor->nb[2] == (size_t)tensor->ne[1] * tensor->nb[1]) &&
           (tensor->ne[3] == 1 ||
            tensor->nb[3] == (size_t)(tensor->ne[1] * tensor->ne[2]) * tensor->nb[1]);
}

/* What one plan takes. */
typedef struct {
    size_t w_offset, x_offset, y_offset;
    int64_t m, batch;
    size_t row_side;       /* of x and y, along which m runs */
    size_t matrices_apart; /* in x and y, from one product of the batch to the next */
} portion;

static void add_portion(plugin_builder *builder, const plugin_product *product, portion is)
{
    plugin_chunks chunks[6];
    bool accumulates = product->residual && plugin_coincide(product->residual, product->y);
    clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = (uint64_t)is.m,
        .n = (uint64_t)product->w->ne[1],
        .k = (uint64_t)product->w->ne[0],
        .batch = (uint64_t)is.batch,
        .x = plugin_operand_of(product->x, is.x_offset, &chunks[0]),
        .w = plugin_operand_of(product->w, is.w_offset, &chunks[1]),
        .y = plugin_operand_of(product->y, is.y_offset, &chunks[2]),
        .gate = plugin_operand_of(product->gate, is.w_offset, &chunks[3]),
        .bias = plugin_operand_of(product->bias, 0, &chunks[4]),
        .residual = plugin_operand_of(accumulates ? NULL : product->residual, 0, &chunks[5]),
        .beta = accumulates,
        .activation = product->activation,
    };
    desc.x.row_stride = product->x->nb[is.row_side];
    desc.y.row_stride = product->y->nb[is.row_side];
    desc.x.batch_stride *= is.matrices_apart;
    desc.y.batch_stride *= is.matrices_apart;
    if (product->w->ne[2] == 1)
        desc.w.flags = desc.gate.flags = CLINEAR_SHARED;
    plugin_add_product(builder, &desc);
}

void plugin_emit_product(plugin_builder *builder, const plugin_product *product)
{
    const struct ggml_tensor *w = product->w, *x = product->x, *y = product->y;
    if (ggml_is_matrix(w) && has_evenly_spaced_rows(x) &&
        x->nb[1] >= ggml_row_size(x->type, x->ne[0])) {
        add_portion(builder, product, (portion){.m = ggml_nrows(x), .batch = 1, .row_side = 1});
        return;
    }
    size_t served = (size_t)(x->ne[2] / w->ne[2]), outer_served = (size_t)(x->ne[3] / w->ne[3]);
    for (size_t outer = 0; outer < (size_t)x->ne[3]; outer++) {
        portion is = {outer / outer_served * w->nb[3],
                      outer * x->nb[3],
                      outer * y->nb[3],
                      x->ne[1],
                      w->ne[2],
                      1,
                      served};
        size_t plans = served;
        if (x->ne[1] == 1) /* one token's heads that share a matrix are the rows of one product */
            is.m = (int64_t)served, is.row_side = 2, plans = 1;
        else if (w->ne[2] == 1)
            is.batch = x->ne[2], is.matrices_apart = 1, plans = 1;
        for (size_t i = 0; i < plans; i++, is.x_offset += x->nb[2], is.y_offset += y->nb[2])
            add_portion(builder, product, is);
    }
}

void plugin_emit_mul_mat(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_emit_product(builder,
                        &(plugin_product){.w = node->src[0], .x = node->src[1], .y = node});
}

struct ggml_tensor plugin_columns_of(const struct ggml_tensor *rows, int64_t first, int64_t count)
{
    struct ggml_tensor columns = plugin_view_of(rows, (size_t)first * sizeof(float));
    columns.ne[0] = count;
    return columns;
}

void plugin_emit_side_by_side(plugin_builder *builder, const struct ggml_tensor **nodes,
                              size_t count, const struct ggml_tensor *results)
{
    int64_t column = 0;
    for (size_t i = 0; i < count;) {
        struct ggml_tensor w = *nodes[i]->src[0];
        const struct ggml_tensor *x = nodes[i]->src[1];
        while (++i < count && nodes[i]->src[0]->type == w.type && nodes[i]->src[1] == x &&
               ggml_is_contiguous(&w) && ggml_is_contiguous(nodes[i]->src[0]) &&
               plugin_adjoin(&w, nodes[i]->src[0]))
            w.ne[1] += nodes[i]->src[0]->ne[1];
        struct ggml_tensor y = plugin_columns_of(results, column, w.ne[1]);
        plugin_emit_product(builder, &(plugin_product){.w = &w, .x = x, .y = &y});
        column += w.ne[1];
    }
}

/* MUL_MAT. Each matrix of w serves a run of x's along both outer sides, while a plan has one batch.
 */
#include "ggml/ops/operand.h"
#include "ggml/ops/table.h"
#include "kernels/choice.h"
#include "op/context.h"

/* Tensors may outgrow an allocation for the sake of weights, as logits do, or of images.
 * Attention's scores would only fill the device on their way to and from the CPU's softmax. */
bool plugin_supports_mul_mat(const plugin_device *device, const struct ggml_tensor *node)
{
    bool has_weights =
        plugin_op_of(node->src[0]) == PLUGIN_NONE && (ggml_is_matrix(node->src[0]) || node->src[2]);
    return (has_weights || plugin_unfolds(plugin_owner_of(node->src[0])) ||
            plugin_all_lie_whole(device, node)) &&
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

void plugin_lower_mul_mat(plugin_program *program, plugin_step step)
{
    step.kind = PLUGIN_PRODUCT;
    step.reads.product = (plugin_product_reads){{step.node->src[0]}, .x = step.node->src[1]};
    plugin_append(program, &step);
}

bool plugin_is_one_plan(const plugin_step *product)
{
    const plugin_product_reads *reads = &product->reads.product;
    return reads->ids || (ggml_is_matrix(reads->w[0]) && plugin_has_even_rows(reads->x) &&
                          reads->x->nb[1] >= ggml_row_size(reads->x->type, reads->x->ne[0]));
}

static cln_job job_of(const plugin_device *device, plugin_tensor w, uint64_t rows, uint64_t batch)
{
    return (cln_job){CLN_PRODUCT,
                     cln_format_of(w->type),
                     rows,
                     (uint64_t)w->ne[1],
                     (uint64_t)w->ne[0],
                     batch,
                     cln_numerics_get(device->numerics),
                     .branches = device->branches,
                     .scratch_bytes = device->packing_bytes};
}

/* Experts' tiles would each norm their rows again. */
bool plugin_would_norm(const plugin_device *device, const plugin_step *product)
{
    const plugin_product_reads *reads = &product->reads.product;
    uint64_t rows = (uint64_t)ggml_nrows(reads->x);
    bool would = plugin_is_one_plan(product) && reads->x->type == GGML_TYPE_F32 &&
                 !product->is.product.sums_picks && (!reads->ids || rows <= CLN_MOST_NORMED_ROWS);
    for (size_t i = 0; would && i < PLUGIN_MOST_WRITES && reads->w[i]; i++) {
        const cln_job job = job_of(device, reads->w[i], rows, 1);
        would = cln_would_norm(&job, &device->context->profile);
    }
    return would;
}

bool plugin_would_sum(const plugin_device *device, const plugin_step *product)
{
    const plugin_product_reads *reads = &product->reads.product;
    return reads->ids && !reads->table && !plugin_may_skip(reads->ids) && !reads->norm &&
           !product->is.product.is_gated && !product->is.product.sums_picks &&
           cln_would_sum(job_of(device, reads->w[0], 1, (uint64_t)reads->ids->ne[0]),
                         &device->context->profile);
}

/* A gate may wait in y. */
bool plugin_product_in_place(const plugin_step *step, size_t write, size_t read)
{
    for (size_t i = 0; i < CLN_SIDES && !step->is.product.is_gated && !step->is.product.sums_picks;
         i++)
        if (&step->reads.all[read] == &step->reads.product.sides[i])
            return step->is.product.sides[i] == CLN_LIKE_Y &&
                   plugin_lie_alike(step->writes[write], step->reads.all[read]);
    return false;
}

/* What one plan takes. */
typedef struct {
    size_t w_offset, x_offset, y_offset;
    int64_t m, batch;
    size_t row_side;       /* of x and y, along which m runs */
    size_t matrices_apart; /* in x and y, from one product of the batch to the next */
} portion;

static void add_portion(plugin_builder *builder, const plugin_step *step, plugin_tensor w,
                        plugin_tensor y, portion is)
{
    plugin_tensor x = step->reads.product.x;
    plugin_description of;
    plugin_describe_product(step, w, y, (const size_t[]){is.w_offset, is.x_offset, is.y_offset},
                            &of);
    of.desc.m = (uint64_t)is.m;
    of.desc.batch = (uint64_t)is.batch;
    of.desc.x.row_stride = x->nb[is.row_side];
    of.desc.y.row_stride = y->nb[is.row_side];
    of.desc.x.batch_stride *= is.matrices_apart;
    of.desc.y.batch_stride *= is.matrices_apart;
    if (w->ne[2] == 1)
        of.desc.w.flags = of.desc.gate.flags = CLINEAR_SHARED;
    plugin_add_product(builder, &of.desc, &of.fused);
}

static void add_portions(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor w = step->reads.product.w[0], x = step->reads.product.x, y = step->writes[0];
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
            add_portion(builder, step, w, y, is);
    }
}

/* Several ys lie side by side, so weights that lie one after the other are one matrix. */
static void add_matrices(plugin_builder *builder, const plugin_step *step)
{
    const plugin_tensor *all = step->reads.product.w;
    for (size_t i = 0; i < plugin_write_count(step);) {
        struct ggml_tensor w = *all[i], y = plugin_view_of(step->writes[i], 0);
        while (++i < plugin_write_count(step) && all[i]->type == w.type &&
               plugin_adjoin(&w, all[i]))
            w.ne[1] += all[i]->ne[1];
        y.ne[0] = w.ne[1];
        add_portion(builder, step, &w, &y,
                    (portion){.m = ggml_nrows(&y), .batch = 1, .row_side = 1});
    }
}

void plugin_emit_product(plugin_builder *builder, const plugin_step *step)
{
    if (step->reads.product.ids)
        plugin_emit_routed_product(builder, step);
    else if (plugin_is_one_plan(step))
        add_matrices(builder, step);
    else
        add_portions(builder, step);
}

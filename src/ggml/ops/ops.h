/* The families of operations. `supports` sees types and shapes alone: ggml asks before it places.
 */
#ifndef PLUGIN_OPS_H
#define PLUGIN_OPS_H

#include "ggml/ops/builder.h"

typedef bool plugin_supports_fn(const plugin_device *device, const struct ggml_tensor *node);
typedef void plugin_emit_fn(plugin_builder *builder, const struct ggml_tensor *node);

plugin_supports_fn plugin_supports_map, plugin_supports_copy, plugin_supports_concat,
    plugin_supports_rows, plugin_supports_softmax, plugin_supports_argsort, plugin_supports_rope,
    plugin_supports_attention, plugin_supports_mul_mat, plugin_supports_experts,
    plugin_supports_pad, plugin_supports_convolution, plugin_supports_recurrence;
plugin_emit_fn plugin_emit_map, plugin_emit_copy, plugin_emit_get_rows, plugin_emit_set_rows,
    plugin_emit_concat, plugin_emit_norm, plugin_emit_softmax, plugin_emit_argsort,
    plugin_emit_rope, plugin_emit_attention, plugin_emit_mul_mat, plugin_emit_experts,
    plugin_emit_pad, plugin_emit_convolution, plugin_emit_recurrence;

/* A product whose model asks for more than 8 bits of x. */
bool plugin_keeps_x_precise(const struct ggml_tensor *node);

/* ---- What fusions build on. Tensors that are optional may be NULL. --------------------------- */

/* out = node * factor, for a node that has one operand. */
void plugin_emit_scaled_map(plugin_builder *builder, const struct ggml_tensor *node,
                            const struct ggml_tensor *factor, const struct ggml_tensor *out);

/* Zeros each of these rows whose id is negative. */
void plugin_emit_blanking(plugin_builder *builder, const struct ggml_tensor *rows,
                          const struct ggml_tensor *ids);

/* out = norm(node's operand) * weight + addend. */
void plugin_emit_scaled_norm(plugin_builder *builder, const struct ggml_tensor *node,
                             const struct ggml_tensor *weight, const struct ggml_tensor *addend,
                             const struct ggml_tensor *out);

/* out = rms_norm(node's operand) * weight * silu(gate). */
void plugin_emit_gated_norm(plugin_builder *builder, const struct ggml_tensor *node,
                            const struct ggml_tensor *weight, const struct ggml_tensor *gate,
                            const struct ggml_tensor *out);

/* y = activation(x gate^T) * (x w^T + bias) + residual, which may be y itself. With `ids`, w and
 * the gate are stacks of experts, and there is no bias and no residual. */
typedef struct {
    const struct ggml_tensor *w, *x, *y, *ids;
    const struct ggml_tensor *gate, *bias, *residual;
    clinear_activation activation;
} plugin_product;

/* With a bias or a residual, every operand is a single matrix. */
void plugin_emit_product(plugin_builder *builder, const plugin_product *product);
void plugin_emit_routed_product(plugin_builder *builder, const plugin_product *product);

/* These MUL_MAT nodes of matrices, into neighbouring columns of `results`. Weights that lie one
 * after the other are one matrix. */
void plugin_emit_side_by_side(plugin_builder *builder, const struct ggml_tensor **nodes,
                              size_t count, const struct ggml_tensor *results);
struct ggml_tensor plugin_columns_of(const struct ggml_tensor *rows, int64_t first, int64_t count);

/* The stages that heads go through, in this order. See cl/graph/heads.cl. */
typedef struct {
    struct ggml_tensor from, to; /* [width, heads, tokens, sequences] */
    const struct ggml_tensor *bias;
    const struct ggml_tensor *norm, *weight; /* the first is a node */
    const struct ggml_tensor *rope;          /* a node; the same rotation in every chain */
    float scale;
    const struct ggml_tensor *mixer; /* a square matrix; in the same buffer in every chain */
    const struct ggml_tensor *cells; /* which stand in for the tokens of `to` */
} plugin_chain;

static inline bool plugin_is_staged(const plugin_chain *chain)
{
    return chain->mixer || ggml_is_quantized(chain->to.type);
}

/* Every `from` lies in the same buffer. */
void plugin_emit_chains(plugin_builder *builder, const plugin_chain *chains, size_t count);

/* out = silu(node + bias). For one token, the nodes that lead to it may come along: the earlier
 * values are `joined` with a product's, and the newest are `kept`. */
typedef struct {
    const struct ggml_tensor *node, *bias, *out;
    const struct ggml_tensor *past, *product, *joined, *kept;
    bool in_scratch; /* is where the product goes */
} plugin_convolution;

void plugin_emit_convolved(plugin_builder *builder, const plugin_convolution *of);

/* A scan or a delta net, in the terms of cl/graph/recur.cl. A delta net with rates is raw. */
typedef struct {
    const struct ggml_tensor *node, *query, *key, *value;
    struct ggml_tensor gate, strength;
    const struct ggml_tensor *rate, *bias, *state, *cells, *kept;
    float added_square, least_length; /* in the norms of raw queries and keys */
} plugin_recurrence;

plugin_recurrence plugin_recurrence_of(const struct ggml_tensor *node);
struct ggml_tensor plugin_last_states_of(const plugin_recurrence *of);
void plugin_emit_recurred(plugin_builder *builder, const plugin_recurrence *of);

#endif

/* The families of operations. `supports` sees types and shapes alone: ggml asks before it places.
 */
#ifndef PLUGIN_OPS_H
#define PLUGIN_OPS_H

#include "ggml/ops/builder.h"
#include "ggml/ops/program.h"

typedef bool plugin_supports_fn(const plugin_device *device, const struct ggml_tensor *node);

/* Appends at most PLUGIN_MOST_STEPS for the node of `step`, which comes as a PLUGIN_NODE. */
typedef void plugin_lower_fn(plugin_program *program, plugin_step step);
enum { PLUGIN_MOST_STEPS = 3 };

typedef void plugin_emit_node_fn(plugin_builder *builder, const struct ggml_tensor *node);
typedef void plugin_emit_fn(plugin_builder *builder, const plugin_step *step);

/* Whether the step's kernel is made for such a write onto such a read. Both count the step's slots.
 */
typedef bool plugin_in_place_fn(const plugin_step *step, size_t write, size_t read);

plugin_supports_fn plugin_supports_formula, plugin_supports_sum, plugin_supports_group_norm,
    plugin_supports_patching, plugin_supports_copy, plugin_supports_picking, plugin_supports_join,
    plugin_supports_repeat, plugin_supports_softmax, plugin_supports_accumulation,
    plugin_supports_ramp, plugin_supports_sorting, plugin_supports_rope, plugin_supports_attention,
    plugin_supports_mul_mat, plugin_supports_experts, plugin_supports_convolution,
    plugin_supports_recurrence, plugin_supports_time_mix, plugin_supports_unfolding,
    plugin_supports_unfolded_product, plugin_supports_image;
plugin_lower_fn plugin_lower_formula, plugin_lower_sum, plugin_lower_group_norm,
    plugin_lower_patching, plugin_lower_copy, plugin_lower_repeat, plugin_lower_mul_mat,
    plugin_lower_experts, plugin_lower_rope, plugin_lower_set_rows, plugin_lower_convolution,
    plugin_lower_recurrence, plugin_lower_unfolded_product, plugin_lower_sorting,
    plugin_lower_attention;
plugin_emit_node_fn plugin_emit_copy, plugin_emit_get_rows, plugin_emit_set_rows, plugin_emit_join,
    plugin_emit_softmax, plugin_emit_accumulation, plugin_emit_ramp, plugin_emit_attention,
    plugin_emit_time_mix, plugin_emit_unfolding, plugin_emit_sweep, plugin_emit_splat,
    plugin_emit_resampling;
plugin_emit_fn plugin_emit_formula, plugin_emit_product, plugin_emit_routed_product,
    plugin_emit_heads, plugin_emit_choice, plugin_emit_grouping, plugin_emit_convolution,
    plugin_emit_recurrence, plugin_emit_unfolded_product, plugin_emit_sorting,
    plugin_emit_raw_attention, plugin_emit_invariant_attention;
plugin_in_place_fn plugin_formula_in_place, plugin_product_in_place, plugin_heads_in_place,
    plugin_raw_attention_in_place, plugin_convolution_in_place, plugin_recurrence_in_place;

/* Of x, a mask and sinks, into the last. `is` has no tensors yet. */
void plugin_add_softmax(plugin_builder *builder, const plugin_tensor tensors[4], cln_softmax is);

/* With one head for each work-group. */
cln_heads plugin_describe_heads(const plugin_step *step);

/* Whether the copy is between floats and integers, in one shape. */
bool plugin_converts_integers(const struct ggml_tensor *copy);

/* A formula that copies between two tensors of one shape. The second appends it. */
plugin_step plugin_step_to_move(const char *origin, plugin_tensor from, plugin_tensor to);
void plugin_lower_move(plugin_program *program, const char *origin, plugin_tensor from,
                       plugin_tensor to);

/* ---- What fusions ask of the families -------------------------------------------------------- */

/* A product whose model asks for more than 8 bits of x. */
bool plugin_keeps_x_precise(const struct ggml_tensor *node);

/* The most that a step takes of the scratch for values of its own. */
static inline size_t plugin_room_for_a_step(const plugin_device *device)
{
    return device->scratch_bytes / 2;
}

/* Whether one plan does the product, so that x and y are just so many rows. */
bool plugin_is_one_plan(const plugin_step *product);

/* Whether its kernels would norm x sooner than a launch of its own does. */
bool plugin_would_norm(const plugin_device *device, const plugin_step *product);

/* Whether a kernel would add up the picks of this product of experts. */
bool plugin_would_sum(const plugin_device *device, const plugin_step *product);

/* Whether some of the ids may ask for zeros. */
bool plugin_may_skip(plugin_tensor ids);

/* Appends a step that zeros each of these rows whose id is negative. */
void plugin_lower_blanking(plugin_program *program, const char *origin, plugin_tensor rows,
                           plugin_tensor ids);

/* Whether the chains are within what their kernel can do on this device. */
bool plugin_heads_fit(const plugin_device *device, const plugin_step *heads);

/* Whether the kernel of this node of attention could take its heads raw. */
bool plugin_would_take_raw(const plugin_device *device, const struct ggml_tensor *node);

/* Whether it is an IM2COL, in any number of dimensions. */
bool plugin_unfolds(const struct ggml_tensor *node);

/* Of such a node, or of a convolution of images. */
plugin_unfolding plugin_unfolding_of(const struct ggml_tensor *node);

/* Those after the last token. */
struct ggml_tensor plugin_last_states_of(const plugin_step *recurrence);

#endif

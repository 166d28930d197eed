/* Rules follow data flow back from a step, and propose a step that does more. They see to what is
 * computed, and leave all that concerns memory to hazards.h. */
#ifndef PLUGIN_RULES_H
#define PLUGIN_RULES_H

#include "ggml/fuse/hazards.h"
#include "ggml/ops/ops.h"

/* Returns the fused step, or NULL. */
typedef plugin_step *plugin_rule(plugin_program *program, plugin_step *step);

plugin_rule plugin_lengthen_chain, plugin_join_chains, plugin_take_raw_heads, plugin_begin_choice,
    plugin_score_choice, plugin_weigh_choice, plugin_list_picks, plugin_sum_picks,
    plugin_end_convolution, plugin_slide_convolution, plugin_keep_states, plugin_pick_states,
    plugin_make_net_raw, plugin_move_only_row, plugin_merge_elementwise, plugin_merge_to_one_result,
    plugin_merge_formulas, plugin_end_product, plugin_join_products, plugin_norm_into_product,
    plugin_unfold_into_product;

/* As plugin_apply, unless the user has turned this name off. */
plugin_step *plugin_propose(plugin_program *program, plugin_fusion *fusion, const char *name);

/* The nearest step of this kind before `last`, or NULL if it is far from `step`. */
plugin_step *plugin_before(const plugin_program *program, const plugin_step *step,
                           const plugin_step *last, plugin_step_kind kind);

/* The last step before `reader` that writes any of the operand; or NULL. */
plugin_step *plugin_writer_of(const plugin_program *program, const plugin_step *reader,
                              plugin_tensor operand);

/* The same, if it is of this kind and the operand is one of its results, as it is or reshaped. */
plugin_step *plugin_maker_of(const plugin_program *program, const plugin_step *reader,
                             plugin_tensor operand, plugin_step_kind kind);

/* The same, if it is an unfused node of f32 that does `op`. It then joins the members. NULL has
 * none. */
plugin_step *plugin_take_maker(const plugin_program *program, plugin_fusion *fusion,
                               const plugin_step *reader, plugin_tensor operand, plugin_op op);

/* Whether the step is such a node, with a result of f32. NULL is none. */
bool plugin_does(const plugin_step *step, plugin_op op);
bool plugin_does_unary(const plugin_step *step, enum ggml_unary_op op);

/* Gives a formula another shape with as many values, if its tensors allow. */
bool plugin_reshape_formula(plugin_program *program, plugin_step *formula,
                            const int64_t size[GGML_MAX_DIMS]);

#endif

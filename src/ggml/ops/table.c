#include "ggml/ops/table.h"

#include "ggml/dialect.h"
#include "ggml/settings.h"

typedef struct {
    plugin_op op;
    plugin_supports_fn *supports;
    plugin_lower_fn *lower;    /* NULL if it stays a PLUGIN_NODE */
    plugin_emit_node_fn *emit; /* if it may */
    bool takes_parts;          /* of a tensor that does not lie whole */
} operation;

/* All else is a formula, if there is an expression for it. */
static const operation operations[] = {
    {PLUGIN_MUL_MAT, plugin_supports_mul_mat, plugin_lower_mul_mat, .takes_parts = true},
    {PLUGIN_MUL_MAT_ID, plugin_supports_experts, plugin_lower_experts, .takes_parts = true},
    {PLUGIN_FLASH_ATTN_EXT, plugin_supports_attention, plugin_lower_attention,
     plugin_emit_attention, true},
    {PLUGIN_ROPE, plugin_supports_rope, .lower = plugin_lower_rope},
    {PLUGIN_SOFT_MAX, plugin_supports_softmax, .emit = plugin_emit_softmax},
    {PLUGIN_SUM, plugin_supports_sum, .lower = plugin_lower_sum},
    {PLUGIN_GROUP_NORM, plugin_supports_group_norm, .lower = plugin_lower_group_norm},
    {PLUGIN_ACC, plugin_supports_patching, .lower = plugin_lower_patching},
    {PLUGIN_SET, plugin_supports_patching, .lower = plugin_lower_patching},
    {PLUGIN_CUMSUM, plugin_supports_accumulation, .emit = plugin_emit_accumulation},
    {PLUGIN_ARANGE, plugin_supports_ramp, .emit = plugin_emit_ramp},
    {PLUGIN_TIMESTEP_EMBEDDING, plugin_supports_ramp, .emit = plugin_emit_ramp},
    {PLUGIN_ARGSORT, plugin_supports_sorting, .lower = plugin_lower_sorting},
    {PLUGIN_TOP_K, plugin_supports_sorting, .lower = plugin_lower_sorting},
    {PLUGIN_ARGMAX, plugin_supports_sorting, .lower = plugin_lower_sorting},
    {PLUGIN_CPY, plugin_supports_copy, plugin_lower_copy, .emit = plugin_emit_copy},
    {PLUGIN_CONT, plugin_supports_copy, plugin_lower_copy, .emit = plugin_emit_copy},
    {PLUGIN_DUP, plugin_supports_copy, plugin_lower_copy, .emit = plugin_emit_copy},
    {PLUGIN_REPEAT, plugin_supports_repeat, plugin_lower_repeat, .emit = plugin_emit_join},
    {PLUGIN_CONCAT, plugin_supports_join, .emit = plugin_emit_join},
    {PLUGIN_PAD, plugin_supports_join, .emit = plugin_emit_join},
    {PLUGIN_PAD_REFLECT_1D, plugin_supports_join, .emit = plugin_emit_join},
    {PLUGIN_ROLL, plugin_supports_join, .emit = plugin_emit_join},
    {PLUGIN_TRI, plugin_supports_join, .emit = plugin_emit_join},
    {PLUGIN_DIAG, plugin_supports_join, .emit = plugin_emit_join},
    {PLUGIN_IM2COL, plugin_supports_unfolding, .emit = plugin_emit_unfolding, true},
    {PLUGIN_IM2COL_3D, plugin_supports_unfolding, .emit = plugin_emit_unfolding, true},
    {PLUGIN_CONV_2D, plugin_supports_unfolded_product, .lower = plugin_lower_unfolded_product},
    {PLUGIN_CONV_3D, plugin_supports_unfolded_product, .lower = plugin_lower_unfolded_product},
    {PLUGIN_CONV_2D_DW, plugin_supports_image, .emit = plugin_emit_sweep},
    {PLUGIN_POOL_1D, plugin_supports_image, .emit = plugin_emit_sweep},
    {PLUGIN_POOL_2D, plugin_supports_image, .emit = plugin_emit_sweep},
    {PLUGIN_CONV_TRANSPOSE_1D, plugin_supports_image, .emit = plugin_emit_splat},
    {PLUGIN_CONV_TRANSPOSE_2D, plugin_supports_image, .emit = plugin_emit_splat},
    {PLUGIN_COL2IM_1D, plugin_supports_image, .emit = plugin_emit_splat},
    {PLUGIN_UPSCALE, plugin_supports_image, .emit = plugin_emit_resampling},
    {PLUGIN_RWKV_WKV6, plugin_supports_time_mix, .emit = plugin_emit_time_mix},
    {PLUGIN_RWKV_WKV7, plugin_supports_time_mix, .emit = plugin_emit_time_mix},
    {PLUGIN_GATED_LINEAR_ATTN, plugin_supports_time_mix, .emit = plugin_emit_time_mix},
    {PLUGIN_SSM_CONV, plugin_supports_convolution, .lower = plugin_lower_convolution},
    {PLUGIN_SSM_SCAN, plugin_supports_recurrence, .lower = plugin_lower_recurrence},
    {PLUGIN_GATED_DELTA_NET, plugin_supports_recurrence, .lower = plugin_lower_recurrence},
    {PLUGIN_GET_ROWS, plugin_supports_picking, .emit = plugin_emit_get_rows},
    {PLUGIN_SET_ROWS, plugin_supports_picking, plugin_lower_set_rows, .emit = plugin_emit_set_rows},
};

static const operation *operation_of(const struct ggml_tensor *node)
{
    static const operation formula = {.supports = plugin_supports_formula, plugin_lower_formula};
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (operations[i].op == plugin_op_of(node))
            return &operations[i];
    return &formula;
}

bool plugin_is_view(const struct ggml_tensor *node)
{
    plugin_op op = plugin_op_of(node);
    return op == PLUGIN_NONE || op == PLUGIN_VIEW || op == PLUGIN_RESHAPE || op == PLUGIN_PERMUTE ||
           op == PLUGIN_TRANSPOSE;
}

bool plugin_has_work(const struct ggml_tensor *node)
{
    return plugin_is_computed(node) && !plugin_is_view(node) && !ggml_is_empty(node);
}

bool plugin_all_lie_whole(const plugin_device *device, const struct ggml_tensor *node)
{
    for (size_t i = 0; i < GGML_MAX_SRC; i++)
        if (node->src[i] && !plugin_lies_whole(device, node->src[i]))
            return false;
    return plugin_lies_whole(device, node);
}

/* An unfolded image need not be stored, so its size is no obstacle. */
bool plugin_may_fuse(const plugin_device *device, const struct ggml_tensor *node)
{
    if (plugin_op_of(node) == PLUGIN_MUL_MAT && plugin_unfolds(plugin_owner_of(node->src[0])))
        return plugin_lies_whole(device, node->src[1]) && plugin_lies_whole(device, node) &&
               !plugin_keeps_x_precise(node);
    return plugin_unfolds(node) ||
           (plugin_all_lie_whole(device, node) && !plugin_keeps_x_precise(node));
}

static bool is_disabled(const struct ggml_tensor *node)
{
    return plugin_is_disabled(ggml_op_name(node->op)) || plugin_is_disabled(ggml_op_desc(node));
}

bool plugin_has_kernel_for(const plugin_device *device, const struct ggml_tensor *node)
{
    const operation *row = operation_of(node);
    return plugin_understands(node) && row->supports(device, node) &&
           (row->takes_parts || plugin_all_lie_whole(device, node)) && !is_disabled(node);
}

/* llama.cpp asks where RWKV's bonus may lie with a node of made-up sizes, which it never runs. */
static bool is_made_up(const struct ggml_tensor *node)
{
    return plugin_op_of(node) == PLUGIN_RWKV_WKV6 && !is_disabled(node) &&
           ggml_nelements(node->src[3]) != node->ne[0];
}

/* ggml's scheduler takes no care to run a node that writes in place where its target lies. Given a
 * target of ours, the CPU would crash, while we can reach any memory by a detour. So in a graph we
 * leave such a node only if we also leave the node that makes its target. */
bool plugin_takes(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *target = node->view_src;
    if (plugin_is_view(node) || (target && target->buffer) || is_made_up(node))
        return true;
    if (!target || !plugin_is_computed(node))
        return plugin_has_kernel_for(device, node);
    return plugin_is_view(target) || plugin_has_kernel_for(device, target);
}

void plugin_lower_node(plugin_program *program, plugin_step step)
{
    plugin_lower_fn *lower = operation_of(step.node)->lower;
    if (lower)
        lower(program, step);
    else
        plugin_append(program, &step);
}

/* ---- Steps ----------------------------------------------------------------------------------- */

static void emit_node(plugin_builder *builder, const plugin_step *step)
{
    operation_of(step->node)->emit(builder, step->node);
}

static const struct {
    plugin_emit_fn *emit;
    plugin_in_place_fn *in_place; /* NULL for never */
} kinds[] = {
    [PLUGIN_NODE] = {emit_node, NULL},
    [PLUGIN_FORMULA] = {plugin_emit_formula, plugin_formula_in_place},
    [PLUGIN_PRODUCT] = {plugin_emit_product, plugin_product_in_place},
    [PLUGIN_UNFOLDED_PRODUCT] = {plugin_emit_unfolded_product, NULL},
    [PLUGIN_HEADS] = {plugin_emit_heads, plugin_heads_in_place},
    [PLUGIN_RAW_ATTENTION] = {plugin_emit_raw_attention, plugin_raw_attention_in_place},
    [PLUGIN_SORTING] = {plugin_emit_sorting, NULL},
    [PLUGIN_INVARIANT_ATTENTION] = {plugin_emit_invariant_attention, NULL},
    [PLUGIN_CHOICE] = {plugin_emit_choice, NULL},
    [PLUGIN_GROUPING] = {plugin_emit_grouping, NULL},
    [PLUGIN_CONVOLUTION] = {plugin_emit_convolution, plugin_convolution_in_place},
    [PLUGIN_RECURRENCE] = {plugin_emit_recurrence, plugin_recurrence_in_place},
};

void plugin_emit(plugin_builder *builder, const plugin_step *step)
{
    kinds[step->kind].emit(builder, step);
}

bool plugin_works_in_place(const plugin_step *step, size_t write, size_t read)
{
    return kinds[step->kind].in_place && kinds[step->kind].in_place(step, write, read);
}

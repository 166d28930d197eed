#include "ggml/ops/table.h"

#include "ggml/ops/ops.h"
#include "ggml/settings.h"

typedef struct {
    plugin_op op;
    plugin_supports_fn *supports;
    plugin_emit_fn *emit;
    bool takes_parts; /* of a tensor that does not lie whole */
} operation;

/* All else is for `map`, if that has an expression for it. */
static const operation operations[] = {
    {PLUGIN_MUL_MAT, plugin_supports_mul_mat, plugin_emit_mul_mat, true},
    {PLUGIN_MUL_MAT_ID, plugin_supports_experts, plugin_emit_experts, true},
    {PLUGIN_FLASH_ATTN_EXT, plugin_supports_attention, plugin_emit_attention, true},
    {PLUGIN_ROPE, plugin_supports_rope, plugin_emit_rope, false},
    {PLUGIN_RMS_NORM, plugin_supports_rows, plugin_emit_norm, false},
    {PLUGIN_NORM, plugin_supports_rows, plugin_emit_norm, false},
    {PLUGIN_L2_NORM, plugin_supports_rows, plugin_emit_norm, false},
    {PLUGIN_SUM_ROWS, plugin_supports_rows, plugin_emit_norm, false},
    {PLUGIN_SOFT_MAX, plugin_supports_softmax, plugin_emit_softmax, false},
    {PLUGIN_ARGSORT, plugin_supports_argsort, plugin_emit_argsort, false},
    {PLUGIN_CPY, plugin_supports_copy, plugin_emit_copy, false},
    {PLUGIN_CONT, plugin_supports_copy, plugin_emit_copy, false},
    {PLUGIN_DUP, plugin_supports_copy, plugin_emit_copy, false},
    {PLUGIN_CONCAT, plugin_supports_concat, plugin_emit_concat, false},
    {PLUGIN_PAD, plugin_supports_pad, plugin_emit_pad, false},
    {PLUGIN_SSM_CONV, plugin_supports_convolution, plugin_emit_convolution, false},
    {PLUGIN_SSM_SCAN, plugin_supports_recurrence, plugin_emit_recurrence, false},
    {PLUGIN_GATED_DELTA_NET, plugin_supports_recurrence, plugin_emit_recurrence, false},
    {PLUGIN_GET_ROWS, plugin_supports_copy, plugin_emit_get_rows, false},
    {PLUGIN_SET_ROWS, plugin_supports_copy, plugin_emit_set_rows, false},
};

static const operation *operation_of(const struct ggml_tensor *node)
{
    static const operation map = {.supports = plugin_supports_map, .emit = plugin_emit_map};
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (operations[i].op == plugin_op_of(node))
            return &operations[i];
    return &map;
}

bool plugin_is_view(const struct ggml_tensor *node)
{
    plugin_op op = plugin_op_of(node);
    return op == PLUGIN_NONE || op == PLUGIN_VIEW || op == PLUGIN_RESHAPE || op == PLUGIN_PERMUTE ||
           op == PLUGIN_TRANSPOSE;
}

bool plugin_all_lie_whole(const plugin_device *device, const struct ggml_tensor *node)
{
    for (size_t i = 0; i < GGML_MAX_SRC; i++)
        if (node->src[i] && !plugin_lies_whole(device, node->src[i]))
            return false;
    return plugin_lies_whole(device, node);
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

/* ggml's scheduler takes no care to run a node that writes in place where its target lies. Given a
 * target of ours, the CPU would crash, while we can reach any memory by a detour. So in a graph we
 * leave such a node only if we also leave the node that makes its target. */
bool plugin_takes(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *target = node->view_src;
    if (plugin_is_view(node) || (target && target->buffer))
        return true;
    if (!target || !(node->flags & GGML_TENSOR_FLAG_COMPUTE))
        return plugin_has_kernel_for(device, node);
    return plugin_is_view(target) || plugin_has_kernel_for(device, target);
}

void plugin_emit(plugin_builder *builder, const struct ggml_tensor *node)
{
    operation_of(node)->emit(builder, node);
}

#include "ggml/ops/table.h"

#include "ggml/ops/ops.h"
#include "ggml/settings.h"

#include <strings.h>

typedef struct {
    enum ggml_op op;
    plugin_supports_fn *supports;
    plugin_emit_fn *emit;
    bool takes_parts; /* of a tensor that does not lie whole */
} operation;

/* All else is for `map`, if that has an expression for it. */
static const operation operations[] = {
    {GGML_OP_MUL_MAT, plugin_supports_mul_mat, plugin_emit_mul_mat, true},
    {GGML_OP_MUL_MAT_ID, plugin_supports_experts, plugin_emit_experts, true},
    {GGML_OP_FLASH_ATTN_EXT, plugin_supports_attention, plugin_emit_attention, false},
    {GGML_OP_ROPE, plugin_supports_rope, plugin_emit_rope, false},
    {GGML_OP_RMS_NORM, plugin_supports_rows, plugin_emit_norm, false},
    {GGML_OP_NORM, plugin_supports_rows, plugin_emit_norm, false},
    {GGML_OP_L2_NORM, plugin_supports_rows, plugin_emit_norm, false},
    {GGML_OP_SUM_ROWS, plugin_supports_rows, plugin_emit_norm, false},
    {GGML_OP_SOFT_MAX, plugin_supports_softmax, plugin_emit_softmax, false},
    {GGML_OP_ARGSORT, plugin_supports_argsort, plugin_emit_argsort, false},
    {GGML_OP_CPY, plugin_supports_copy, plugin_emit_copy, false},
    {GGML_OP_CONT, plugin_supports_copy, plugin_emit_copy, false},
    {GGML_OP_DUP, plugin_supports_copy, plugin_emit_copy, false},
    {GGML_OP_CONCAT, plugin_supports_concat, plugin_emit_concat, false},
    {GGML_OP_PAD, plugin_supports_pad, plugin_emit_pad, false},
    {GGML_OP_SSM_CONV, plugin_supports_convolution, plugin_emit_convolution, false},
    {GGML_OP_SSM_SCAN, plugin_supports_recurrence, plugin_emit_recurrence, false},
    {GGML_OP_GATED_DELTA_NET, plugin_supports_recurrence, plugin_emit_recurrence, false},
    {GGML_OP_GET_ROWS, plugin_supports_copy, plugin_emit_get_rows, false},
    {GGML_OP_SET_ROWS, plugin_supports_copy, plugin_emit_set_rows, false},
};

static const operation *operation_of(const struct ggml_tensor *node)
{
    static const operation map = {.supports = plugin_supports_map, .emit = plugin_emit_map};
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (operations[i].op == node->op)
            return &operations[i];
    return &map;
}

bool plugin_is_view(const struct ggml_tensor *node)
{
    return node->op == GGML_OP_NONE || node->op == GGML_OP_VIEW || node->op == GGML_OP_RESHAPE ||
           node->op == GGML_OP_PERMUTE || node->op == GGML_OP_TRANSPOSE;
}

bool plugin_all_lie_whole(const plugin_device *device, const struct ggml_tensor *node)
{
    for (size_t i = 0; i < GGML_MAX_SRC; i++)
        if (node->src[i] && !plugin_lies_whole(device, node->src[i]))
            return false;
    return plugin_lies_whole(device, node);
}

/* ggml would abort if we refused to write to a cache that is ours. */
static bool is_disabled(const plugin_device *device, const struct ggml_tensor *node)
{
    ggml_backend_buffer_t target = plugin_owner_of(node)->buffer;
    if (node->view_src && target && target->buft == &device->buffer_type)
        return false;
    return plugin_is_disabled(ggml_op_name(node->op)) || plugin_is_disabled(ggml_op_desc(node));
}

bool plugin_supports(const plugin_device *device, const struct ggml_tensor *node)
{
    if (plugin_is_view(node))
        return true;
    const operation *row = operation_of(node);
    return row->supports(device, node) &&
           (row->takes_parts || plugin_all_lie_whole(device, node)) && !is_disabled(device, node);
}

void plugin_emit(plugin_builder *builder, const struct ggml_tensor *node)
{
    operation_of(node)->emit(builder, node);
}

bool plugin_is_operation_name(const char *name)
{
    bool found = false;
    for (enum ggml_op op = 0; op < GGML_OP_COUNT; op++)
        found |= strcasecmp(name, ggml_op_name(op)) == 0;
    for (enum ggml_unary_op op = 0; op < GGML_UNARY_OP_COUNT; op++)
        found |= strcasecmp(name, ggml_unary_op_name(op)) == 0;
    for (enum ggml_glu_op op = 0; op < GGML_GLU_OP_COUNT; op++)
        found |= strcasecmp(name, ggml_glu_op_name(op)) == 0;
    return found;
}

/* Operations that put values elsewhere, and change none. */
#include "ggml/ops/ops.h"

/* Blocks must stay whole, and are moved in pairs of bytes. */
bool plugin_supports_join(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    plugin_op op = plugin_op_of(node);
    bool keeps_blocks =
        op == PLUGIN_CONCAT || op == PLUGIN_CPY || op == PLUGIN_CONT || op == PLUGIN_DUP;
    bool suits =
        ggml_type_size(node->type) % 2 == 0 && (keeps_blocks || !ggml_is_quantized(node->type));
    for (size_t i = 0; i < 2 && node->src[i]; i++)
        suits &= node->src[i]->type == node->type && node->src[i]->view_offs % 2 == 0 &&
                 (!ggml_is_quantized(node->type) || plugin_has_packed_rows(node->src[i]));
    return suits;
}

static cln_tensor describe_blocks(const struct ggml_tensor *tensor)
{
    cln_tensor described = plugin_describe(tensor);
    if (tensor)
        described.size[0] /= (unsigned)ggml_blck_size(tensor->type);
    return described;
}

/* A tensor that wraps around has its corner before the result's, so that no coordinate is negative.
 */
static void shift(cln_join *is, size_t side, int by)
{
    int size = (int)MAX(is->a.size[side], 1);
    is->a_corner[side] = (unsigned)(is->edge == CLN_WRAPS ? by % size - size : by);
}

static void arrange(const struct ggml_tensor *node, cln_join *is)
{
    static const unsigned drops[] = {[GGML_TRI_TYPE_UPPER_DIAG] = CLN_BELOW,
                                     [GGML_TRI_TYPE_UPPER] = CLN_BELOW | CLN_DIAGONAL,
                                     [GGML_TRI_TYPE_LOWER_DIAG] = CLN_ABOVE,
                                     [GGML_TRI_TYPE_LOWER] = CLN_ABOVE | CLN_DIAGONAL};
    switch (plugin_op_of(node)) {
    case PLUGIN_CONCAT:
        is->b = describe_blocks(node->src[1]);
        is->b_corner[plugin_parameter(node, 0)] = is->a.size[plugin_parameter(node, 0)];
        break;
    case PLUGIN_PAD: /* the padding before and after each side, and whether it wraps around */
        is->edge = ggml_get_op_params_i32(node, 2 * GGML_MAX_DIMS) ? CLN_WRAPS : CLN_ZEROS;
        for (uint32_t side = 0; side < GGML_MAX_DIMS; side++)
            shift(is, side, ggml_get_op_params_i32(node, 2 * side));
        break;
    case PLUGIN_PAD_REFLECT_1D:
        is->edge = CLN_MIRRORS;
        shift(is, 0, ggml_get_op_params_i32(node, 0));
        break;
    case PLUGIN_ROLL:
    case PLUGIN_REPEAT:
        is->edge = CLN_WRAPS;
        for (uint32_t side = 0; side < GGML_MAX_DIMS; side++)
            shift(is, side, ggml_get_op_params_i32(node, side));
        break;
    case PLUGIN_TRI:
        is->drops = drops[plugin_parameter(node, 0) % CLN_COUNT(drops)];
        break;
    case PLUGIN_DIAG:
        is->edge = CLN_WRAPS, is->drops = CLN_BELOW | CLN_ABOVE;
        break;
    default:
        break;
    }
}

void plugin_emit_join(plugin_builder *builder, const struct ggml_tensor *node)
{
    cln_join is = {.count = (unsigned)(ggml_nelements(node) / ggml_blck_size(node->type)),
                   .a = describe_blocks(node->src[0]),
                   .out = describe_blocks(node),
                   .block_bytes = (unsigned)ggml_type_size(node->type)};
    arrange(node, &is);
    plugin_add_launch(builder,
                      &(plugin_launch){plugin_choose(builder, (cln_job){CLN_JOIN, .m = is.count}),
                                       PLUGIN_TENSORS(node->src[0], node->src[1], node),
                                       PLUGIN_ARGUMENTS(is)});
}

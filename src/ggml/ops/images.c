/* Operations on images that are no products: pooling, depthwise and transposed convolution, and
 * scaling. */
#include "ggml/ops/ops.h"

enum { SCALE_MODE_BITS = 0xff };

static bool is_known_scaling(unsigned mode)
{
    return (mode & SCALE_MODE_BITS) <= GGML_SCALE_MODE_BICUBIC &&
           !(mode & ~(unsigned)(SCALE_MODE_BITS | GGML_SCALE_FLAG_ALIGN_CORNERS |
                                GGML_SCALE_FLAG_ANTIALIAS));
}

bool plugin_supports_image(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    plugin_op op = plugin_op_of(node);
    bool suits = plugin_is_plain(node->type);
    for (size_t i = 0; i < 2 && node->src[i]; i++)
        suits &= plugin_is_plain(node->src[i]->type) && !ggml_is_empty(node->src[i]);
    if (op == PLUGIN_POOL_1D || op == PLUGIN_POOL_2D)
        suits &= plugin_parameter(node, 0) == GGML_OP_POOL_MAX ||
                 plugin_parameter(node, 0) == GGML_OP_POOL_AVG;
    if (op == PLUGIN_CONV_TRANSPOSE_1D) /* ggml has neither padding nor a spread yet */
        suits &= plugin_parameter(node, 1) == 0 && plugin_parameter(node, 2) == 1;
    return suits && (op != PLUGIN_UPSCALE || is_known_scaling(plugin_parameter(node, 0)));
}

/* ---- A window over each channel -------------------------------------------------------------- */

/* A pool's parameters are its kind, and then taps, steps and paddings for each of its sides. */
static cln_window_side pool_side_of(const struct ggml_tensor *node, size_t side)
{
    size_t sides = plugin_op_of(node) == PLUGIN_POOL_2D ? 2 : 1;
    if (side >= sides)
        return (cln_window_side){cln_base_of(1), .step = 1};
    return (cln_window_side){cln_base_of(plugin_parameter(node, 1 + side)),
                             .step = plugin_parameter(node, 1 + sides + side), .spread = 1,
                             .padding = plugin_parameter(node, 1 + 2 * sides + side)};
}

void plugin_emit_sweep(plugin_builder *builder, const struct ggml_tensor *node)
{
    const struct ggml_tensor *taps = node->src[1] ? node->src[0] : NULL,
                             *image = node->src[taps != NULL];
    cln_sweep is = {.count = (unsigned)ggml_nelements(node),
                    plugin_describe(image),
                    plugin_describe(taps),
                    plugin_describe(node)};
    if (taps) {
        is.taps.stride[2] = is.taps.stride[3];
        is.window = plugin_unfolding_of(node).window;
    } else {
        is.window = (cln_window){pool_side_of(node, 0), .y = pool_side_of(node, 1)};
        is.pooling = plugin_parameter(node, 0) == GGML_OP_POOL_MAX ? CLN_BY_MAXIMUM
                     : plugin_op_of(node) == PLUGIN_POOL_2D        ? CLN_BY_MEAN
                                                                   : CLN_BY_MEAN_INSIDE;
    }
    plugin_kernel kernel = plugin_choose(builder, (cln_job){CLN_SWEEP, .m = is.count});
    plugin_add_launch(
        builder, &(plugin_launch){kernel, PLUGIN_TENSORS(image, taps, node), PLUGIN_ARGUMENTS(is),
                                  .group_work = kernel.needs.rows * is.window.x.taps.count *
                                                is.window.y.taps.count});
}

/* ---- Transposed convolution ------------------------------------------------------------------ */

/* As an image that is one pixel high. */
static cln_tensor as_line(cln_tensor tensor)
{
    for (size_t side = GGML_MAX_DIMS - 1; side > 1; side--)
        tensor.size[side] = tensor.size[side - 1], tensor.stride[side] = tensor.stride[side - 1];
    tensor.size[1] = 1;
    return tensor;
}

/* COL2IM_1D has a row of taps for each place, and its step, channels and padding as parameters. */
void plugin_emit_splat(plugin_builder *builder, const struct ggml_tensor *node)
{
    const struct ggml_tensor *taps = node->src[0], *image = node->src[1];
    cln_splat is = {.image = plugin_describe(image),
                    plugin_describe(taps),
                    plugin_describe(node),
                    .step = plugin_parameter(node, 0)};
    is.places = is.image.size[0];
    if (!image) {
        const struct ggml_tensor row =
            plugin_packed_in(taps, 0, (int64_t[]){taps->ne[0] / node->ne[1], node->ne[1], 1, 1});
        is.places = is.taps.size[1], is.place_stride = is.taps.stride[1],
        is.padding = plugin_parameter(node, 2);
        is.taps = plugin_describe(&row);
    }
    if (plugin_op_of(node) != PLUGIN_CONV_TRANSPOSE_2D)
        is.image = as_line(is.image), is.taps = as_line(is.taps), is.out = as_line(is.out);
    is.count = is.out.size[0] * is.out.size[1] * is.out.size[3] *
               (unsigned)cln_div_up(is.out.size[2], CLN_SPLAT_EACH);
    plugin_kernel kernel = plugin_choose(builder, (cln_job){CLN_SPLAT, .m = is.count});
    uint64_t lane_work = cln_div_up(is.taps.size[0], is.step) *
                         cln_div_up(is.taps.size[1], is.step) * is.taps.size[3] * CLN_SPLAT_EACH;
    plugin_add_launch(builder, &(plugin_launch){kernel, PLUGIN_TENSORS(image, taps, node),
                                                PLUGIN_ARGUMENTS(is),
                                                .group_work = kernel.needs.rows * lane_work});
}

/* ---- Scaling --------------------------------------------------------------------------------- */

static unsigned filter_for(unsigned mode)
{
    switch (mode & SCALE_MODE_BITS) {
    case GGML_SCALE_MODE_NEAREST:
        return CLN_NEAREST;
    case GGML_SCALE_MODE_BICUBIC:
        return CLN_CUBIC;
    default:
        return mode & GGML_SCALE_FLAG_ANTIALIAS ? CLN_SMOOTH : CLN_LINEAR;
    }
}

void plugin_emit_resampling(plugin_builder *builder, const struct ggml_tensor *node)
{
    const struct ggml_tensor *image = node->src[0];
    bool corners_meet = plugin_parameter(node, 0) & GGML_SCALE_FLAG_ALIGN_CORNERS;
    cln_resampling is = {.count = (unsigned)ggml_nelements(node),
                         plugin_describe(image),
                         plugin_describe(node),
                         filter_for(plugin_parameter(node, 0)),
                         .centre = corners_meet ? 0 : 0.5F};
    uint64_t lane_work = 1;
    for (size_t side = 0; side < GGML_MAX_DIMS; side++) {
        int64_t less = corners_meet && side < 2 && node->ne[side] > 1 && image->ne[side] > 1;
        is.scales[side] = (float)(node->ne[side] - less) / (float)(image->ne[side] - less);
        if (side < 2)
            lane_work *=
                4 *
                (is.filter == CLN_SMOOTH ? cln_div_up(is.image.size[side], is.out.size[side]) : 1);
    }
    plugin_kernel kernel = plugin_choose(builder, (cln_job){CLN_RESAMPLING, .m = is.count});
    plugin_add_launch(builder,
                      &(plugin_launch){kernel, PLUGIN_TENSORS(image, node), PLUGIN_ARGUMENTS(is),
                                       .group_work = kernel.needs.rows * lane_work});
}

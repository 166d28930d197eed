/* Windows that take in all channels of an image: IM2COL, and convolution as a product. */
#include "ggml/ops/operand.h"
#include "kernels/window.h"

bool plugin_unfolds(const struct ggml_tensor *node)
{
    return plugin_op_of(node) == PLUGIN_IM2COL || plugin_op_of(node) == PLUGIN_IM2COL_3D;
}

static bool is_solid(const struct ggml_tensor *node)
{
    return plugin_op_of(node) == PLUGIN_IM2COL_3D || plugin_op_of(node) == PLUGIN_CONV_3D;
}

/* The parameters are steps, paddings and spreads, for two sides or three. */
static cln_window_side side_of(const struct ggml_tensor *node, size_t side, size_t sides)
{
    if (side >= sides)
        return (cln_window_side){cln_base_of(1), cln_base_of(1), .size = 1};
    const struct ggml_tensor *image = node->src[1];
    size_t listed = is_solid(node) ? 3 : 2;
    cln_window_side is = {.taps = cln_base_of((uint64_t)node->src[0]->ne[side]),
                          .size = (unsigned)image->ne[side],
                          .stride = (unsigned)image->nb[side],
                          .step = plugin_parameter(node, side),
                          .padding = plugin_parameter(node, listed + side),
                          .spread = plugin_parameter(node, 2 * listed + side)};
    int64_t room = (int64_t)is.size + (int64_t)2 * (int)is.padding -
                   (int64_t)is.spread * (is.taps.count - 1) - 1;
    is.places = cln_base_of((uint64_t)(room / (int)is.step + 1));
    return is;
}

/* With three sides, a parameter counts the channels, which share the last side with the images. */
plugin_unfolding plugin_unfolding_of(const struct ggml_tensor *node)
{
    enum { HAS_TWO_SIDES = 6, CHANNELS = 9 };
    const struct ggml_tensor *image = node->src[1];
    size_t sides = is_solid(node)                                                   ? 3
                   : plugin_unfolds(node) && !plugin_parameter(node, HAS_TWO_SIDES) ? 1
                                                                                    : 2;
    plugin_unfolding is = {.window = {side_of(node, 0, sides), side_of(node, 1, sides),
                                      side_of(node, 2, sides), (unsigned)image->nb[sides]}};
    size_t channels = sides == 3 ? plugin_parameter(node, CHANNELS) : 1, last = MIN(sides + 1, 3);
    is.images = (size_t)image->ne[last] / channels, is.image_stride = image->nb[last] * channels;
    return is;
}

/* ---- IM2COL ---------------------------------------------------------------------------------- */

bool plugin_supports_unfolding(const plugin_device *device, const struct ggml_tensor *node)
{
    return plugin_is_plain(node->type) && plugin_is_plain(node->src[1]->type) &&
           !ggml_is_empty(node->src[1]) && plugin_lies_whole(device, node->src[1]) &&
           plugin_rows_lie_whole(device, node);
}

/* A launch for each allocation that the result lies in. */
void plugin_emit_unfolding(plugin_builder *builder, const struct ggml_tensor *node)
{
    const plugin_unfolding of = plugin_unfolding_of(node);
    cln_unfolding is = {.places = (unsigned)cln_window_places(&of.window),
                        .length = (unsigned)node->ne[0],
                        .image = plugin_describe(node->src[1]),
                        .window = of.window};
    is.image.stride[3] = (unsigned)of.image_stride;
    for (size_t offset = 0, bytes; offset < ggml_nbytes(node); offset += bytes) {
        const struct ggml_tensor rows = plugin_view_of(node, offset);
        bytes = (size_t)plugin_chunk_at(node, offset).length;
        is.out = plugin_describe(&rows);
        is.first_row = (unsigned)(offset / node->nb[1]), is.count = (unsigned)(bytes / node->nb[0]);
        const cln_job job = {CLN_UNFOLDING, .m = is.count,
                             .window_sides = cln_window_sides(&of.window)};
        plugin_add_launch(builder, &(plugin_launch){plugin_choose(builder, job),
                                                    PLUGIN_TENSORS(node->src[1], &rows),
                                                    PLUGIN_ARGUMENTS(is)});
    }
}

/* ---- Convolution ----------------------------------------------------------------------------- */

/* Taps in another order are first copied to the scratch. */
bool plugin_supports_unfolded_product(const plugin_device *device, const struct ggml_tensor *node)
{
    const struct ggml_tensor *taps = node->src[0], *image = node->src[1];
    return plugin_is_plain(taps->type) && plugin_is_plain(image->type) &&
           plugin_is_plain(node->type) && !ggml_is_empty(taps) && !ggml_is_empty(image) &&
           (ggml_is_contiguous(taps) || ggml_nbytes(taps) <= plugin_room_for_a_step(device));
}

void plugin_lower_unfolded_product(plugin_program *program, plugin_step step)
{
    plugin_tensor node = step.node, taps = node->src[0];
    step.kind = PLUGIN_UNFOLDED_PRODUCT;
    step.is.unfolding = plugin_unfolding_of(node);
    const int64_t places = (int64_t)cln_window_places(&step.is.unfolding.window),
                  images = (int64_t)step.is.unfolding.images,
                  channels = ggml_nelements(node) / MAX(places * images, 1);
    if (!ggml_is_contiguous(taps)) {
        plugin_tensor room =
            &plugin_new_value(program, taps->type, ggml_nelements(taps), 1)->tensor;
        taps = plugin_keep(program, plugin_packed_in(room, 0, taps->ne));
        plugin_lower_move(program, step.origin, node->src[0], taps);
    }
    step.reads.unfolded.taps = plugin_keep(
        program,
        plugin_packed_in(taps, 0, (int64_t[]){ggml_nelements(taps) / channels, channels, 1, 1}));
    step.writes[0] =
        plugin_keep(program, plugin_packed_in(node, 0, (int64_t[]){places, channels, images, 1}));
    plugin_append(program, &step);
}

/* Rows of x and y are places, and the taps are w. */
void plugin_emit_unfolded_product(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor taps = step->reads.unfolded.taps, y = step->writes[0];
    const plugin_unfolding *of = &step->is.unfolding;
    plugin_chunks of_x, of_w, of_y;
    clinear_plan_desc desc = {sizeof desc,
                              .m = (uint64_t)y->ne[0],
                              .n = (uint64_t)y->ne[1],
                              .k = (uint64_t)taps->ne[0],
                              .batch = of->images,
                              .x = plugin_operand_of(step->reads.unfolded.image, 0, &of_x),
                              .w = plugin_operand_of(taps, 0, &of_w),
                              .y = plugin_operand_of(y, 0, &of_y)};
    desc.x.row_stride = 0, desc.x.batch_stride = of->image_stride;
    desc.w.flags = CLINEAR_SHARED, desc.y.flags = CLINEAR_TRANSPOSED;
    plugin_add_product(builder, &desc, &(cln_fused){.window = of->window});
}

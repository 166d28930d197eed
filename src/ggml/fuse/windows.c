/* A product with an unfolded image reads the image itself. */
#include "ggml/fuse/rules.h"
#include "kernels/window.h"

static const char name[] = "unfolding";

/* The result may lie over the image. A copy of that then takes the place of the unfolded one, and
 * keeps the strides that the window has. */
static plugin_step *propose_with_copy(plugin_program *program, plugin_fusion fusion)
{
    plugin_tensor image = fusion.step.reads.unfolded.image,
                  copy = plugin_laid_in(program, fusion.members[0]->writes[0], image);
    if (!copy)
        return NULL;
    const plugin_step copying = plugin_step_to_move(name, image, copy);
    fusion.opening = &copying, fusion.step.reads.unfolded.image = copy;
    return plugin_propose(program, &fusion, name);
}

/* ggml has the unfolded image as w, and all images' places in one row of the result. */
plugin_step *plugin_unfold_into_product(plugin_program *program, plugin_step *step)
{
    if (!plugin_does(step, PLUGIN_MUL_MAT))
        return NULL;
    plugin_tensor unfolded = step->node->src[0], taps = step->node->src[1], y = step->node;
    plugin_step *unfolding = plugin_maker_of(program, step, unfolded, PLUGIN_NODE);
    if (!unfolding || !plugin_unfolds(unfolding->node) || !ggml_is_matrix(unfolded) ||
        unfolded->ne[0] != unfolding->node->ne[0] || !ggml_is_matrix(taps) ||
        !ggml_is_contiguous(y))
        return NULL;
    const plugin_unfolding is = plugin_unfolding_of(unfolding->node);
    struct ggml_tensor *result = plugin_derive(program, y, 0);
    result->ne[0] = (int64_t)cln_window_places(&is.window);
    result->ne[2] = (int64_t)is.images, result->nb[2] = ggml_row_size(y->type, result->ne[0]);
    plugin_fusion fusion = {{PLUGIN_UNFOLDED_PRODUCT,
                             .reads.unfolded = {taps, unfolding->node->src[1]}, .writes = {result},
                             .is.unfolding = is},
                            .members = {unfolding, step}};
    plugin_step *fused = plugin_propose(program, &fusion, name);
    return fused ? fused : propose_with_copy(program, fusion);
}

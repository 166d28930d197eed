/* What happens to attention's heads. A chain grows from a rotation or a store, by the stages that
 * cl/graph/heads.cl has, and then chains join in one launch. */
#include "ggml/fuse/rules.h"

#include <string.h>

enum { MOST_MIXED_TOKENS = 16 }; /* a product mixes more of them sooner */

/* llama.cpp mixes the heads of a quantized cache with a Hadamard matrix. */
static bool is_mixer(plugin_tensor matrix)
{
    return matrix->type == GGML_TYPE_F32 && ggml_is_contiguous(matrix) && !matrix->view_src &&
           ggml_is_matrix(matrix) && matrix->ne[0] == matrix->ne[1] && matrix->ne[0] % 4 == 0 &&
           !plugin_value_of(matrix)->is_written;
}

/* The step as one chain. That has no stages if it is something else. */
static plugin_step chain_for(const plugin_step *step)
{
    if (step->kind == PLUGIN_HEADS)
        return *step;
    plugin_step heads = {PLUGIN_HEADS, .writes = {step->node}};
    if (!step->node)
        return heads;
    plugin_chain_reads *reads = heads.reads.heads.chains;
    plugin_chain *is = heads.is.heads.chains;
    plugin_tensor other = step->node->src[1];
    float parameter = ggml_get_op_params_f32(step->node, 0);
    reads->from = step->node->src[0];
    if (plugin_does(step, PLUGIN_ADD) && plugin_is_float_vector(other, step->node->ne[0]))
        is->stages = PLUGIN_BIASED, reads->bias = other;
    else if (plugin_does(step, PLUGIN_RMS_NORM))
        is->stages = PLUGIN_NORMED, is->epsilon = parameter;
    else if (plugin_does(step, PLUGIN_MUL) && plugin_is_float_vector(other, step->node->ne[0]))
        is->stages = PLUGIN_WEIGHED, reads->weight = other;
    else if (plugin_does(step, PLUGIN_SCALE) && ggml_get_op_params_f32(step->node, 1) == 0)
        is->stages = PLUGIN_SCALED, is->scale = parameter;
    else if (plugin_does(step, PLUGIN_MUL_MAT) && is_mixer(reads->from))
        is->stages = PLUGIN_MIXED, reads->mixer = reads->from, reads->from = other;
    return heads;
}

/* As the stages that have heads cut them; or else as the store does. NULL if they differ. */
static const int64_t *shape_of(const plugin_step *first, const plugin_step *second)
{
    plugin_tensor made = first->writes[0], read = second->reads.heads.chains[0].from;
    if (!(first->is.heads.chains[0].stages & PLUGIN_BY_HEADS))
        return read->ne;
    return !(second->is.heads.chains[0].stages & PLUGIN_BY_HEADS) || ggml_are_same_shape(made, read)
               ? made->ne
               : NULL;
}

static bool concatenate(plugin_program *program, plugin_step *heads, const plugin_step *first,
                        const plugin_step *second)
{
    const plugin_chain_reads *before = first->reads.heads.chains,
                             *after = second->reads.heads.chains;
    const plugin_chain *earlier = first->is.heads.chains, *later = second->is.heads.chains;
    const int64_t *size = shape_of(first, second);
    plugin_tensor to = second->writes[0];
    if (!size || (after->cells && size[3] > 1))
        return false;
    *heads = earlier->stages & PLUGIN_ROTATED ? *first : *second;
    plugin_chain_reads *reads = heads->reads.heads.chains;
    *reads = (plugin_chain_reads){plugin_reshaped(program, before->from, size),
                                  before->bias ? before->bias : after->bias,
                                  before->weight ? before->weight : after->weight,
                                  before->mixer ? before->mixer : after->mixer, after->cells};
    heads->is.heads.chains[0] =
        (plugin_chain){earlier->stages | later->stages, earlier->epsilon + later->epsilon,
                       earlier->scale + later->scale};
    heads->writes[0] = plugin_reshaped(
        program, to, after->cells ? (int64_t[]){size[0], size[1], to->ne[2], 1} : size);
    return reads->from && heads->writes[0] &&
           (!reads->bias || reads->bias->ne[0] == size[0] * size[1]) &&
           (!reads->mixer || size[2] <= MOST_MIXED_TOKENS) &&
           plugin_heads_fit(program->device, heads);
}

plugin_step *plugin_lengthen_chain(plugin_program *program, plugin_step *step)
{
    const plugin_step second = chain_for(step);
    unsigned later = second.is.heads.chains[0].stages;
    plugin_tensor from = second.reads.heads.chains[0].from;
    plugin_step *maker = later ? plugin_writer_of(program, step, from) : NULL;
    if (!maker || (maker->kind != PLUGIN_HEADS && step->kind != PLUGIN_HEADS) ||
        from->type != GGML_TYPE_F32)
        return NULL;
    const plugin_step first = chain_for(maker);
    unsigned earlier = first.is.heads.chains[0].stages;
    plugin_fusion fusion = {.members = {maker, step}};
    return earlier && earlier < (later & -later) && plugin_are_same(first.writes[0], from) &&
                   concatenate(program, &fusion.step, &first, &second)
               ? plugin_propose(program, &fusion, "heads")
               : NULL;
}

/* ---- Joining --------------------------------------------------------------------------------- */

static bool rotate_alike(plugin_tensor a, plugin_tensor b)
{
    return !a || !b ||
           (a->src[1] == b->src[1] && a->src[2] == b->src[2] &&
            memcmp(a->op_params, b->op_params, sizeof a->op_params) == 0);
}

static bool share_buffers(const plugin_chain_reads *a, const plugin_chain_reads *b)
{
    const plugin_value *of_a = plugin_value_of(a->from), *of_b = plugin_value_of(b->from);
    return ((of_a->is_moved && of_b->is_moved) ||
            (of_a == of_b && plugin_share_allocation(a->from, b->from))) &&
           (!a->mixer || !b->mixer || plugin_share_allocation(a->mixer, b->mixer));
}

static bool add_chain(plugin_step *joined, const plugin_step *step)
{
    size_t count = plugin_write_count(joined);
    for (size_t i = 0; i < count; i++)
        if (!share_buffers(&joined->reads.heads.chains[i], step->reads.heads.chains))
            return false;
    if (count == CLN_CHAINS || !rotate_alike(joined->is.heads.rope, step->is.heads.rope))
        return false;
    joined->reads.heads.chains[count] = step->reads.heads.chains[0];
    joined->is.heads.chains[count] = step->is.heads.chains[0];
    joined->writes[count] = step->writes[0];
    if (step->is.heads.rope) {
        joined->is.heads.rope = step->is.heads.rope;
        joined->reads.heads.positions = step->reads.heads.positions;
        joined->reads.heads.factors = step->reads.heads.factors;
    }
    return true;
}

plugin_step *plugin_join_chains(plugin_program *program, plugin_step *step)
{
    plugin_step *other = step->kind == PLUGIN_HEADS && !step->writes[1]
                             ? plugin_before(program, step, step, PLUGIN_HEADS)
                             : NULL;
    if (!other)
        return NULL;
    plugin_fusion fusion = {*other, .members = {other, step}};
    return add_chain(&fusion.step, step) && plugin_heads_fit(program->device, &fusion.step)
               ? plugin_propose(program, &fusion, "projections")
               : NULL;
}

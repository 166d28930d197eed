/* The recurrent layers of hybrid models, whose many small nodes would cost a launch each. */
#include "ggml/fuse/rules.h"

#include <math.h>

/* Takes the GET_ROWS that copies the operand from one cell of a cache, and returns its node. */
static plugin_tensor take_cell(const plugin_program *program, plugin_fusion *fusion,
                               const plugin_step *reader, plugin_tensor operand)
{
    const plugin_step *copy = plugin_take_maker(program, fusion, reader, operand, PLUGIN_GET_ROWS);
    plugin_tensor cache = copy ? copy->node->src[0] : NULL;
    return copy && cache->type == GGML_TYPE_F32 && ggml_is_contiguous(cache) &&
                   ggml_is_matrix(cache) && ggml_is_vector(copy->node)
               ? copy->node
               : NULL;
}

/* ---- The convolution ------------------------------------------------------------------------- */

/* A bias, and then a SiLU. */
plugin_step *plugin_end_convolution(plugin_program *program, plugin_step *step)
{
    bool adds = plugin_does(step, PLUGIN_ADD) &&
                plugin_is_float_vector(step->node->src[1], step->node->ne[0]);
    if (!adds && !plugin_does_unary(step, GGML_UNARY_OP_SILU))
        return NULL;
    plugin_step *maker = plugin_maker_of(program, step, step->node->src[0], PLUGIN_CONVOLUTION);
    if (!maker || maker->is.activates || (adds && maker->reads.convolution.bias) ||
        !ggml_are_same_shape(maker->writes[0], step->node) || !plugin_has_float_rows(step->node))
        return NULL;
    plugin_fusion fusion = {*maker, .members = {maker, step}};
    fusion.step.writes[0] = step->node;
    fusion.step.is.activates = !adds;
    if (adds)
        fusion.step.reads.convolution.bias = step->node->src[1];
    return plugin_propose(program, &fusion, "convolution");
}

/* Whether it copies all but the oldest of each channel's values to the cache. */
static bool keeps_newest(const plugin_step *step, plugin_tensor joined, plugin_tensor cache)
{
    struct ggml_tensor newest = plugin_view_of(joined, sizeof(float));
    newest.ne[0]--;
    return plugin_does(step, PLUGIN_CPY) && plugin_are_same(step->node->src[0], &newest) &&
           ggml_is_contiguous(step->node) &&
           plugin_value_of(step->node) == plugin_value_of(cache) &&
           plugin_share_allocation(step->node, cache);
}

/* One token's earlier values come straight from the cache, and the newest go back. */
plugin_step *plugin_slide_convolution(plugin_program *program, plugin_step *step)
{
    if (step->kind != PLUGIN_CONVOLUTION || !step->is.activates || step->reads.convolution.cache)
        return NULL;
    plugin_fusion fusion = {*step, .members = {step}};
    plugin_tensor joined = step->reads.convolution.x;
    const plugin_step *join = plugin_take_maker(program, &fusion, step, joined, PLUGIN_CONCAT);
    plugin_tensor past = join ? take_cell(program, &fusion, join, join->node->src[0]) : NULL;
    if (!past || !ggml_are_same_shape(join->node, joined) || !ggml_is_matrix(joined) ||
        joined->ne[0] > CLN_MOST_SLID || joined->ne[0] != step->reads.convolution.taps->ne[0] ||
        joined->ne[0] != join->node->src[0]->ne[0] + 1)
        return NULL;
    for (plugin_place *place = plugin_place_of(join);
         place <= &program->places[plugin_value_of(joined)->last]; place++) {
        if (keeps_newest(&place->step, joined, past->src[0])) {
            plugin_add_member(&fusion, &place->step);
            fusion.step.reads.convolution.x = join->node->src[1];
            fusion.step.reads.convolution.cache = past->src[0],
            fusion.step.reads.convolution.cells = past->src[1];
            fusion.step.writes[1] = place->step.node;
            return plugin_propose(program, &fusion, "convolution");
        }
    }
    return NULL;
}

/* ---- The scan and the delta net -------------------------------------------------------------- */

plugin_step *plugin_keep_states(plugin_program *program, plugin_step *step)
{
    plugin_step *maker =
        plugin_does(step, PLUGIN_CPY) ? plugin_writer_of(program, step, step->node->src[0]) : NULL;
    if (!maker || maker->kind != PLUGIN_RECURRENCE || maker->writes[1])
        return NULL;
    const struct ggml_tensor states = plugin_last_states_of(maker);
    if (!plugin_are_same(step->node->src[0], &states) || !ggml_is_contiguous(step->node) ||
        !plugin_has_quads(step->node))
        return NULL;
    plugin_fusion fusion = {*maker, .members = {maker, step}};
    fusion.step.writes[1] = step->node;
    return plugin_propose(program, &fusion, "recurrence");
}

plugin_step *plugin_pick_states(plugin_program *program, plugin_step *step)
{
    if (step->kind != PLUGIN_RECURRENCE || step->reads.recurrence.cells ||
        step->reads.recurrence.value->ne[3] > 1)
        return NULL;
    plugin_fusion fusion = {*step, .members = {step}};
    plugin_tensor state = take_cell(program, &fusion, step, step->reads.recurrence.state);
    if (!state || !plugin_has_quads(state->src[0]))
        return NULL;
    fusion.step.reads.recurrence.state = state->src[0],
    fusion.step.reads.recurrence.cells = state->src[1];
    return plugin_propose(program, &fusion, "recurrence");
}

/* Rows made of length 1: x / max(sqrt(x . x + added), least). */
typedef struct {
    plugin_tensor rows; /* NULL if the steps do something else */
    float added, least;
} unit_norm;

/* Since ggml 1.0.0, llama.cpp scales an RMS norm in place of an L2 norm. */
static unit_norm take_unit_norm(const plugin_program *program, plugin_fusion *fusion,
                                plugin_tensor result)
{
    const plugin_step *net = fusion->members[0],
                      *scale = plugin_take_maker(program, fusion, net, result, PLUGIN_SCALE);
    const plugin_step *norm =
        scale ? plugin_take_maker(program, fusion, scale, scale->node->src[0], PLUGIN_RMS_NORM)
              : plugin_take_maker(program, fusion, net, result, PLUGIN_L2_NORM);
    plugin_tensor rows = norm ? norm->node->src[0] : NULL;
    float width = (float)result->ne[0];
    if (!norm || !ggml_are_same_shape(rows, result) || !plugin_has_float_rows(rows) ||
        !plugin_has_quads(rows) ||
        (scale && (ggml_get_op_params_f32(scale->node, 0) != 1.0F / sqrtf(width) ||
                   ggml_get_op_params_f32(scale->node, 1) != 0)))
        return (unit_norm){0};
    float epsilon = ggml_get_op_params_f32(norm->node, 0);
    return scale ? (unit_norm){rows, .added = epsilon * width}
                 : (unit_norm){rows, .least = epsilon};
}

/* Takes the maker of `reader`'s first operand. */
static const plugin_step *take_first(const plugin_program *program, plugin_fusion *fusion,
                                     const plugin_step *reader, plugin_op op)
{
    return reader ? plugin_take_maker(program, fusion, reader, reader->node->src[0], op) : NULL;
}

static bool has_one_for_each_head(const plugin_step *step, int64_t heads)
{
    return step && step->node->ne[0] == heads && plugin_is_float_vector(step->node->src[1], heads);
}

/* The net norms its queries and keys, and works out its gates. For a prompt that would cost more.
 */
plugin_step *plugin_make_net_raw(plugin_program *program, plugin_step *step)
{
    enum { MOST_RAW_TOKENS = 16 };
    if (step->kind != PLUGIN_RECURRENCE || !step->is.recurrence.corrects ||
        step->is.recurrence.is_raw || step->reads.recurrence.gate->ne[0] > 1 ||
        step->reads.recurrence.value->ne[2] > MOST_RAW_TOKENS)
        return NULL;
    plugin_fusion fusion = {*step, .members = {step}};
    plugin_recurrence_reads *reads = &fusion.step.reads.recurrence;
    const unit_norm queries = take_unit_norm(program, &fusion, reads->query),
                    keys = take_unit_norm(program, &fusion, reads->key);
    const plugin_step *decay = plugin_take_maker(program, &fusion, step, reads->gate, PLUGIN_MUL),
                      *time = take_first(program, &fusion, decay, PLUGIN_UNARY),
                      *sum = take_first(program, &fusion, time, PLUGIN_ADD),
                      *strength =
                          plugin_take_maker(program, &fusion, step, reads->strength, PLUGIN_UNARY);
    int64_t heads = reads->value->ne[1];
    if (!queries.rows || !keys.rows || queries.added != keys.added || queries.least != keys.least ||
        !has_one_for_each_head(decay, heads) || !has_one_for_each_head(sum, heads) ||
        !plugin_does_unary(time, GGML_UNARY_OP_SOFTPLUS) ||
        !plugin_does_unary(strength, GGML_UNARY_OP_SIGMOID))
        return NULL;
    reads->query = queries.rows, reads->key = keys.rows;
    reads->rate = decay->node->src[1], reads->bias = sum->node->src[1];
    reads->gate = plugin_reshaped(program, sum->node->src[0], reads->gate->ne);
    reads->strength = plugin_reshaped(program, strength->node->src[0], reads->strength->ne);
    fusion.step.is.recurrence.is_raw = true;
    fusion.step.is.recurrence.added_square = keys.added,
    fusion.step.is.recurrence.least_length = keys.least;
    return reads->gate && reads->strength && reads->gate->type == GGML_TYPE_F32 &&
                   reads->strength->type == GGML_TYPE_F32
               ? plugin_propose(program, &fusion, "recurrence")
               : NULL;
}

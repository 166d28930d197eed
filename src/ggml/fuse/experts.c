/* Routing tokens to their experts. A choice begins as a sort and the scores that its first ids
 * pick, and grows by the stages that cl/graph/choose.cl has. The last product adds up the picks. */
#include "ggml/fuse/rules.h"
#include "op/context.h"

#include <math.h>

static bool is_descending_sort(const plugin_step *step)
{
    return step && step->node && plugin_op_of(step->node) == PLUGIN_ARGSORT &&
           ggml_is_matrix(step->node) &&
           ggml_get_op_params_i32(step->node, 0) == GGML_SORT_ORDER_DESC;
}

static bool is_plain_softmax(const plugin_step *step)
{
    return plugin_does(step, PLUGIN_SOFT_MAX) && !step->node->src[1] && !step->node->src[2] &&
           ggml_get_op_params_f32(step->node, 0) == 1;
}

/* Whether they are the first ids of each row. */
static bool are_first_of(plugin_tensor ids, plugin_tensor picks)
{
    return picks->data == ids->data && plugin_has_packed_rows(picks) && ggml_is_matrix(picks) &&
           picks->ne[0] <= ids->ne[0] && picks->ne[1] == ids->ne[1] &&
           (picks->ne[1] == 1 || picks->nb[1] == ids->nb[1]);
}

plugin_step *plugin_begin_choice(plugin_program *program, plugin_step *step)
{
    if (!plugin_does(step, PLUGIN_GET_ROWS))
        return NULL;
    plugin_tensor scores = step->node->src[0], picks = step->node->src[1];
    plugin_step *sort = plugin_writer_of(program, step, picks);
    if (!is_descending_sort(sort))
        return NULL;
    plugin_tensor ids = sort->node, keys = ids->src[0], bias = NULL;
    plugin_fusion fusion = {.members = {sort, step}};
    const plugin_step *sum = plugin_are_same(keys, scores)
                                 ? NULL
                                 : plugin_take_maker(program, &fusion, sort, keys, PLUGIN_ADD);
    if (sum)
        keys = sum->node->src[0], bias = sum->node->src[1];
    if (!plugin_are_same(keys, scores) || !ggml_are_same_shape(keys, ids) ||
        !plugin_has_float_rows(keys) || (bias && !plugin_is_float_vector(bias, ids->ne[0])) ||
        scores->ne[0] != 1 || scores->ne[1] != ids->ne[0] || !are_first_of(ids, picks) ||
        (uint64_t)ids->ne[0] > cln_most_experts(&program->device->context->profile))
        return NULL;
    fusion.step =
        (plugin_step){PLUGIN_CHOICE, .reads.choice = {keys, bias}, .writes = {ids, step->node},
                      .is.choice = {.picks = (unsigned)picks->ne[0], .scale = 1}};
    return plugin_propose(program, &fusion, "experts");
}

plugin_step *plugin_score_choice(plugin_program *program, plugin_step *step)
{
    if (step->kind != PLUGIN_CHOICE || step->is.choice.scoring != CLN_AS_THEY_ARE)
        return NULL;
    plugin_tensor scores = step->reads.choice.logits;
    plugin_step *maker = plugin_writer_of(program, step, scores);
    if ((!is_plain_softmax(maker) && !plugin_does_unary(maker, GGML_UNARY_OP_SIGMOID)) ||
        !plugin_is_just(maker->node, scores) || !plugin_has_float_rows(maker->node->src[0]))
        return NULL;
    plugin_fusion fusion = {*step, .members = {maker, step}};
    fusion.step.reads.choice.logits = maker->node->src[0];
    fusion.step.is.choice.scoring = is_plain_softmax(maker) ? CLN_BY_SOFTMAX : CLN_BY_LOGISTIC;
    return plugin_propose(program, &fusion, "experts");
}

/* Of a division of the weights by their sum, which may be clamped. */
static bool take_share(const plugin_program *program, plugin_fusion *fusion,
                       const plugin_step *division)
{
    cln_choice_of_experts *is = &fusion->step.is.choice;
    plugin_tensor weights = division->node->src[0], divisor = division->node->src[1];
    const plugin_step *clamp = plugin_take_maker(program, fusion, division, divisor, PLUGIN_CLAMP);
    const plugin_step *sum =
        plugin_take_maker(program, fusion, clamp ? clamp : division,
                          clamp ? clamp->node->src[0] : divisor, PLUGIN_SUM_ROWS);
    is->weighing = CLN_BY_SHARE;
    is->least_sum = clamp ? ggml_get_op_params_f32(clamp->node, 0) : -INFINITY;
    is->most_sum = clamp ? ggml_get_op_params_f32(clamp->node, 1) : INFINITY;
    return sum && plugin_is_just(sum->node->src[0], weights) &&
           ggml_are_same_shape(sum->node, divisor);
}

plugin_step *plugin_weigh_choice(plugin_program *program, plugin_step *step)
{
    if (!step->node)
        return NULL;
    plugin_tensor weights = step->node->src[0];
    plugin_step *choice = plugin_maker_of(program, step, weights, PLUGIN_CHOICE);
    if (!choice || weights->type != GGML_TYPE_F32 || !ggml_is_contiguous(step->node) ||
        choice->is.choice.scale != 1)
        return NULL;
    plugin_fusion fusion = {*choice, .members = {choice, step}};
    cln_choice_of_experts *is = &fusion.step.is.choice;
    bool may_weigh = is->weighing == CLN_AS_THEY_ARE && weights->ne[0] == is->picks;
    fusion.step.writes[1] = step->node;
    if (plugin_does(step, PLUGIN_SCALE) && ggml_get_op_params_f32(step->node, 1) == 0)
        is->scale = ggml_get_op_params_f32(step->node, 0);
    else if (may_weigh && is_plain_softmax(step))
        is->weighing = CLN_BY_SOFTMAX;
    else if (!may_weigh || !plugin_does(step, PLUGIN_DIV) || !take_share(program, &fusion, step))
        return NULL;
    return plugin_propose(program, &fusion, "experts");
}

/* Where each pick has a tile to itself, they need no sorting, and the choice can list them. */
plugin_step *plugin_list_picks(plugin_program *program, plugin_step *step)
{
    if (step->kind != PLUGIN_GROUPING || step->is.grouping.tile_rows > 1)
        return NULL;
    plugin_tensor picks = step->reads.all[0];
    plugin_step *choice = plugin_writer_of(program, step, picks);
    if (!choice || choice->kind != PLUGIN_CHOICE || choice->writes[2] ||
        !are_first_of(choice->writes[0], picks) || picks->ne[0] != choice->is.choice.picks)
        return NULL;
    plugin_fusion fusion = {*choice, .members = {choice, step}};
    fusion.step.writes[2] = step->writes[0];
    fusion.step.is.choice.tiles = step->is.grouping.tiles;
    return plugin_propose(program, &fusion, "experts");
}

/* ---- The sum of a token's picks -------------------------------------------------------------- */

/* The input that a formula adds to the value `so_far` in this term; NULL if it does anything else.
 */
static plugin_tensor added_in(const plugin_step *step, size_t index, uint8_t so_far)
{
    const cln_formula *terms = &step->is.formula.terms;
    const cln_term *term = &terms->terms[index];
    uint8_t other = term->a == so_far ? term->b : term->a;
    bool adds = index < terms->term_count && term->does == CLN_TERM_ADD &&
                (term->a == so_far || term->b == so_far) && other < terms->input_count &&
                !terms->ports[other].picker;
    return adds ? step->reads.all[other] : NULL;
}

static bool is_row_of(plugin_tensor y, size_t row, plugin_tensor input)
{
    struct ggml_tensor own = plugin_view_of(y, row * y->nb[1]);
    own.ne[1] = 1;
    return input && plugin_is_just(input, &own);
}

/* The formula must add the rows in their order, and then at most one vector more. */
plugin_step *plugin_sum_picks(plugin_program *program, plugin_step *step)
{
    const cln_formula *terms = &step->is.formula.terms;
    if (step->kind != PLUGIN_FORMULA || terms->term_count == 0 || terms->output_count > 1 ||
        terms->results[0] != CLN_FIRST_TERM + terms->term_count - 1 || terms->ports[0].picker)
        return NULL;
    plugin_step *product = plugin_writer_of(program, step, step->reads.all[0]);
    if (!product || product->kind != PLUGIN_PRODUCT || !product->reads.product.ids)
        return NULL;
    plugin_tensor y = product->writes[0], sum = step->writes[0];
    const size_t picks = (size_t)y->ne[1];
    bool matches = y->ne[1] == product->reads.product.ids->ne[0] && terms->term_count <= picks &&
                   is_row_of(y, 0, step->reads.all[0]) && plugin_is_float_vector(sum, y->ne[0]);
    uint8_t so_far = 0;
    for (size_t pick = 1; matches && pick < picks; so_far = (uint8_t)(CLN_FIRST_TERM + pick++ - 1))
        matches = is_row_of(y, pick, added_in(step, pick - 1, so_far));
    if (!matches || !plugin_would_sum(program->device, product))
        return NULL;
    plugin_tensor addend = added_in(step, picks - 1, so_far);
    if (terms->term_count == picks && !(addend && plugin_is_float_vector(addend, y->ne[0])))
        return NULL;
    plugin_fusion fusion = {*product, .members = {product, step}};
    fusion.step.writes[0] = sum;
    fusion.step.reads.product.addend = addend;
    fusion.step.is.product.sums_picks = true;
    return plugin_propose(program, &fusion, "experts");
}

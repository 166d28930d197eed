/* What goes into a product: a formula at its end, a norm at its beginning, and others of the same
 * x. */
#include "ggml/fuse/rules.h"

#include "../cl/product/launch.h"
#include "ggml/ops/operand.h"

/* It has one w, nothing at its end, and no rows that it may leave out. */
static bool is_bare(const plugin_step *step)
{
    return step && step->kind == PLUGIN_PRODUCT && !step->reads.product.w[1] &&
           !step->is.product.ending.output_count && !step->is.product.sums_picks &&
           plugin_is_one_plan(step) &&
           !(step->reads.product.ids && plugin_may_skip(step->reads.product.ids));
}

static bool share_x(const plugin_step *a, const plugin_step *b)
{
    const plugin_product_reads *of_a = &a->reads.product, *of_b = &b->reads.product;
    return plugin_is_just(of_a->x, of_b->x) && of_a->ids == of_b->ids;
}

/* ---- Endings --------------------------------------------------------------------------------- */

/* The rows of w that give this input: all, or the half that a GLU takes. NULL if it is something
 * else. */
static plugin_tensor weights_for(plugin_program *program, const plugin_step *product,
                                 plugin_tensor input)
{
    plugin_tensor w = product->reads.product.w[0], y = product->writes[0];
    if (plugin_are_same(input, y))
        return ggml_are_same_shape(input, y) ? w : NULL;
    size_t second = input->data != y->data;
    struct ggml_tensor half = plugin_view_of(y, second * y->nb[1] / 2);
    half.ne[0] /= 2;
    if (y->ne[0] % 2 || !plugin_is_just(input, &half))
        return NULL;
    struct ggml_tensor *rows = plugin_derive(program, w, second * (size_t)half.ne[0] * w->nb[1]);
    rows->ne[1] /= 2;
    return rows;
}

static bool are_twins(plugin_tensor a, plugin_tensor b)
{
    return a->type == b->type && ggml_are_same_shape(a, b) && ggml_are_same_stride(a, b);
}

/* `picker` is NULL, or the column of ids that picks the side's rows. */
static cln_spread spread_of(const plugin_program *program, const plugin_step *product,
                            plugin_tensor y, plugin_tensor side, plugin_tensor picker)
{
    plugin_tensor ids = product->reads.product.ids;
    bool has_rows = side->ne[1] == y->ne[1] && side->ne[2] == y->ne[2] && side->ne[3] == y->ne[3] &&
                    plugin_has_even_rows(side);
    if (!plugin_is_plain(side->type) || !plugin_suits_as_operand(program->device, side))
        return CLN_UNUSED;
    if (side->ne[0] != y->ne[0])
        return side->ne[0] == 1 && has_rows && !picker ? CLN_ONE_COLUMN : CLN_UNUSED;
    if (!picker)
        return has_rows ? CLN_LIKE_Y : ggml_is_vector(side) ? CLN_ONE_ROW : CLN_UNUSED;
    return ids && plugin_value_of(picker) == plugin_value_of(ids) && picker->data == ids->data &&
                   picker->nb[1] == ids->nb[0] && picker->nb[2] == ids->nb[1] &&
                   ggml_is_matrix(side) && side->ne[1] == product->reads.product.w[0]->ne[2]
               ? CLN_ROW_FOR_EACH_EXPERT
               : CLN_UNUSED;
}

/* An ending on its way into `product`. */
typedef struct {
    plugin_program *program;
    plugin_fusion fusion;
    plugin_step *product;
    const plugin_step *reader; /* the formula, where it stands */
    plugin_step formula;       /* in the product's shape */
} joining;

/* These two return which input of the ending the formula's becomes, or -1. A sum is the product's
 * own, or that of a twin as its gate. */
static int take_as_sum(joining *at, size_t input)
{
    plugin_tensor tensor = at->formula.reads.all[input], *ws = at->fusion.step.reads.product.w;
    plugin_step *maker = plugin_writer_of(at->program, at->reader, tensor);
    if (at->formula.is.formula.terms.ports[input].picker || !is_bare(maker) ||
        !share_x(maker, at->product) || !ggml_are_same_shape(tensor, at->formula.writes[0]))
        return -1;
    plugin_tensor w = weights_for(at->program, maker, tensor);
    int sum = !ws[CLN_OWN_SUM] || plugin_are_same(ws[CLN_OWN_SUM], w) ? CLN_OWN_SUM : CLN_GATE_SUM;
    if (!w || (ws[sum] && !plugin_are_same(ws[sum], w)) ||
        (ws[CLN_OWN_SUM] ? !are_twins(ws[CLN_OWN_SUM], w) : maker != at->product))
        return -1;
    plugin_add_member(&at->fusion, maker);
    ws[sum] = w;
    return sum;
}

static int take_as_side(joining *at, size_t input)
{
    plugin_step *fused = &at->fusion.step;
    const plugin_tensor *inputs = at->formula.reads.all;
    size_t picker = at->formula.is.formula.terms.ports[input].picker;
    int side = fused->is.product.ending.input_count++ - CLN_FIRST_SIDE;
    if (side == CLN_SIDES)
        return -1;
    fused->reads.product.sides[side] = inputs[input];
    fused->is.product.sides[side] = spread_of(at->program, at->product, fused->writes[0],
                                              inputs[input], picker ? inputs[picker - 1] : NULL);
    return fused->is.product.sides[side] == CLN_UNUSED ? -1 : CLN_FIRST_SIDE + side;
}

static bool is_used(const cln_formula *terms, size_t input)
{
    for (size_t i = 0; i < terms->term_count; i++)
        if (terms->terms[i].a == input || terms->terms[i].b == input)
            return true;
    return terms->results[0] == input;
}

/* The formula's input `first` comes from the product. */
static plugin_step *end_with(plugin_program *program, plugin_step *product, plugin_step *step,
                             size_t first)
{
    joining at = {program, {*product, .members = {step, product}}, product, step, *step};
    if (plugin_are_same(step->reads.all[first], product->writes[0]) &&
        !plugin_reshape_formula(program, &at.formula, product->writes[0]->ne))
        return NULL;
    const cln_formula *terms = &at.formula.is.formula.terms;
    plugin_step *fused = &at.fusion.step;
    cln_formula *ending = &fused->is.product.ending;
    fused->reads.product.w[0] = NULL;
    fused->writes[0] = at.formula.writes[0];
    if (!plugin_has_even_rows(fused->writes[0]) ||
        !plugin_suits_as_operand(program->device, fused->writes[0]))
        return NULL;
    *ending = *terms, ending->input_count = CLN_FIRST_SIDE;

    int values[CLN_FIRST_TERM + CLN_MOST_TERMS];
    for (int i = 0; i < (int)CLN_COUNT(values); i++)
        values[i] = i;
    for (size_t turn = 0; turn < terms->input_count; turn++) {
        size_t i = (first + turn) % terms->input_count;
        if (is_used(terms, i) && (values[i] = take_as_sum(&at, i)) < 0 &&
            (values[i] = take_as_side(&at, i)) < 0)
            return NULL;
    }
    for (cln_term *term = ending->terms; term < ending->terms + ending->term_count; term++)
        term->a = (uint8_t)values[term->a], term->b = (uint8_t)values[term->b];
    ending->results[0] = (uint8_t)values[ending->results[0]];
    fused->is.product.is_gated = fused->reads.product.w[1] != NULL;
    return fused->reads.product.w[0]
               ? plugin_propose(program, &at.fusion,
                                fused->is.product.is_gated ? "gate" : "additions")
               : NULL;
}

plugin_step *plugin_end_product(plugin_program *program, plugin_step *step)
{
    const cln_formula *terms = &step->is.formula.terms;
    if (step->kind != PLUGIN_FORMULA || terms->output_count > 1 ||
        terms->term_count > CLN_MOST_ENDING_TERMS || cln_sum_count(terms) ||
        step->writes[0]->type != GGML_TYPE_F32 || !ggml_is_contiguous(step->writes[0]))
        return NULL;
    for (size_t i = 0; i < terms->input_count; i++) {
        plugin_step *product = plugin_writer_of(program, step, step->reads.all[i]), *fused;
        if (is_bare(product) && (fused = end_with(program, product, step, i)))
            return fused;
    }
    return NULL;
}

/* ---- Products of one x ----------------------------------------------------------------------- */

/* These kinds take any strides, and need no alignment. */
static bool takes_any_layout(const plugin_step *step, size_t read)
{
    const plugin_tensor *own = &step->reads.all[read];
    bool takes = step->kind == PLUGIN_FORMULA;
    for (size_t i = 0; step->kind == PLUGIN_HEADS && i < CLN_CHAINS; i++)
        takes |= own == &step->reads.heads.chains[i].from;
    return takes ||
           (step->kind == PLUGIN_RECURRENCE && step->is.recurrence.is_raw &&
            (own == &step->reads.recurrence.gate || own == &step->reads.recurrence.strength));
}

static bool can_lie_beside_others(const plugin_program *program, plugin_tensor y)
{
    const plugin_value *value = plugin_value_of(y);
    size_t accesses = 1;
    for (size_t at = value->first; at <= value->last; at++) {
        const plugin_step *step = &program->places[at].step;
        for (size_t i = 0; i < PLUGIN_MOST_READS; i++)
            accesses += step->reads.all[i] && plugin_value_of(step->reads.all[i]) == value &&
                        takes_any_layout(step, i) && plugin_keeps_to_rows(step->reads.all[i]);
    }
    return !y->view_src && value->is_private && accesses == value->accesses;
}

static bool is_projection(const plugin_program *program, const plugin_step *step)
{
    return step->kind == PLUGIN_PRODUCT && plugin_place_of(step)->may_fuse &&
           !step->reads.product.ids && !step->is.product.ending.output_count &&
           plugin_is_one_plan(step) && can_lie_beside_others(program, step->writes[0]);
}

/* In the order of their weights, as those lie in memory. */
static void add_projection(plugin_step *joined, size_t count, const plugin_step *product)
{
    plugin_tensor *w = joined->reads.product.w;
    size_t at = count;
    for (; at > 0 && (uintptr_t)w[at - 1]->data > (uintptr_t)product->reads.product.w[0]->data;
         at--)
        w[at] = w[at - 1], joined->writes[at] = joined->writes[at - 1];
    w[at] = product->reads.product.w[0], joined->writes[at] = product->writes[0];
}

static void lay_side_by_side(plugin_program *program, const plugin_step *step)
{
    int64_t columns = 0;
    for (size_t i = 0; i < plugin_write_count(step); i++) {
        plugin_value_of(step->writes[i])->offset_in_row = (size_t)columns * sizeof(float);
        columns += step->writes[i]->ne[0];
    }
    plugin_value *host =
        plugin_new_value(program, GGML_TYPE_F32, columns, ggml_nrows(step->writes[0]));
    for (size_t i = 0; i < plugin_write_count(step); i++)
        plugin_value_of(step->writes[i])->host = host;
}

plugin_step *plugin_join_products(plugin_program *program, plugin_step *step)
{
    if (!is_projection(program, step) || step->writes[1])
        return NULL;
    for (plugin_step *other = step;
         (other = plugin_before(program, step, other, PLUGIN_PRODUCT));) {
        size_t count = plugin_write_count(other);
        if (count == PLUGIN_MOST_WRITES || !share_x(step, other) || !is_projection(program, other))
            continue;
        plugin_fusion fusion = {*other, {other, step}, .lies_side_by_side = true};
        add_projection(&fusion.step, count, step);
        plugin_step *fused = plugin_propose(program, &fusion, "projections");
        if (fused)
            return lay_side_by_side(program, fused), fused;
    }
    return NULL;
}

/* ---- A norm at the beginning ----------------------------------------------------------------- */

/* Returns the weights if the formula is just an RMS norm of its first input, times them. */
static plugin_tensor weights_of_norm(const plugin_step *step)
{
    const cln_formula *is = &step->is.formula.terms;
    const cln_term *norm = &is->terms[0], *product = &is->terms[1];
    bool matches = is->input_count == 2 && is->term_count == 2 && is->output_count == 1 &&
                   norm->does == CLN_TERM_RMS_NORM && norm->a == 0 &&
                   product->does == CLN_TERM_MUL && MIN(product->a, product->b) == 1 &&
                   MAX(product->a, product->b) == CLN_FIRST_TERM;
    return matches ? step->reads.all[1] : NULL;
}

/* They must stay evenly spaced if their owner's rows are spread apart. */
static bool has_rows_like(plugin_tensor tensor, plugin_tensor x)
{
    const plugin_value *value = plugin_value_of(tensor);
    return tensor->type == GGML_TYPE_F32 && ggml_is_contiguous(tensor) &&
           tensor->ne[0] == x->ne[0] &&
           (!value->host || ggml_nrows(tensor) == 1 || value->tensor.ne[0] == x->ne[0]);
}

/* The norm's launch is saved only if every step that reads its result does without. */
static bool all_would_norm(const plugin_program *program, const plugin_value *normed)
{
    size_t accesses = 1;
    for (size_t at = normed->first; at <= normed->last; at++) {
        const plugin_step *step = &program->places[at].step;
        accesses += step->kind == PLUGIN_PRODUCT && program->places[at].may_fuse &&
                    plugin_value_of(step->reads.product.x) == normed &&
                    plugin_would_norm(program->device, step);
    }
    return accesses == normed->accesses;
}

plugin_step *plugin_norm_into_product(plugin_program *program, plugin_step *step)
{
    plugin_tensor x = step->reads.product.x;
    if (step->kind != PLUGIN_PRODUCT || step->reads.product.norm)
        return NULL;
    plugin_step *norm = plugin_maker_of(program, step, x, PLUGIN_FORMULA);
    plugin_tensor weights = norm ? weights_of_norm(norm) : NULL,
                  from = norm ? norm->reads.all[0] : NULL;
    if (!weights || !plugin_is_float_vector(weights, x->ne[0]) || !plugin_has_quads(weights) ||
        plugin_value_of(weights)->host || !has_rows_like(from, x) ||
        !ggml_are_same_shape(from, norm->writes[0]) || !plugin_value_of(x)->is_private ||
        !all_would_norm(program, plugin_value_of(x)))
        return NULL;
    plugin_fusion fusion = {*step, .members = {step, norm}};
    if (!plugin_is_inner(&fusion, plugin_value_of(x)))
        fusion.members[1] = NULL, fusion.repeated = norm;
    fusion.step.reads.product.x = plugin_reshaped(program, from, x->ne);
    fusion.step.reads.product.norm = weights;
    fusion.step.is.product.epsilon = norm->is.formula.terms.terms[0].p;
    return plugin_is_one_plan(&fusion.step) ? plugin_propose(program, &fusion, "normed_product")
                                            : NULL;
}

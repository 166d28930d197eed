/* Operations that an expression says, value by value, perhaps with a sum along the row. */
#include "ggml/ops/ops.h"

#include <string.h>

typedef struct {
    plugin_op op;
    int kind;                        /* of UNARY and GLU */
    const char *expression, *summed; /* as a cln_term has them */
    uint32_t first_parameter;
    bool commutes;
} formula;

/* clang-format off */
static const formula formulas[] = {
    {PLUGIN_ADD, .expression = "a + b", .commutes = true},
    {PLUGIN_ADD_ID, .expression = "a + b", .commutes = true},
    {PLUGIN_SUB, .expression = "a - b"},
    {PLUGIN_MUL, .expression = "a * b", .commutes = true},
    {PLUGIN_DIV, .expression = "a / b"},
    {PLUGIN_SQR, .expression = "a * a"},
    {PLUGIN_SQRT, .expression = "sqrt(a)"},
    {PLUGIN_SCALE, .expression = "a * p + q"},
    {PLUGIN_CLAMP, .expression = "fmax(fmin(a, q), p)"},
    {PLUGIN_FILL, .expression = "p"},
    {PLUGIN_REPEAT, .expression = "a"},
    {PLUGIN_SUM_ROWS, .expression = "s", .summed = "a"},
    {PLUGIN_L2_NORM, .expression = "a * (1.0f / fmax(sqrt(s), p))", .summed = "a * a"},
    {PLUGIN_RMS_NORM, .expression = "a * rsqrt(s / n + p)", .summed = "a * a"},
    {PLUGIN_NORM, .expression = "a - s / n", .summed = "a"}, /* and then as RMS_NORM */
    {PLUGIN_UNARY, GGML_UNARY_OP_NEG, .expression = "-a"},
    {PLUGIN_UNARY, GGML_UNARY_OP_EXP, .expression = "exp(a)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_TANH, .expression = "tanh(a)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_SIGMOID, .expression = "logistic(a)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_SOFTPLUS, .expression = "softplus(a)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_RELU, .expression = "activate(a, CLN_RELU)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_SILU, .expression = "activate(a, CLN_SILU)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_GELU, .expression = "activate(a, CLN_GELU_TANH)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_GELU_ERF, .expression = "activate(a, CLN_GELU)"},
    {PLUGIN_UNARY, GGML_UNARY_OP_GELU_QUICK, .expression = "a * logistic(1.702f * a)"},
    {PLUGIN_GLU, GGML_GLU_OP_REGLU, .expression = "activate(a, CLN_RELU) * b"},
    {PLUGIN_GLU, GGML_GLU_OP_SWIGLU, .expression = "activate(a, CLN_SILU) * b"},
    {PLUGIN_GLU, GGML_GLU_OP_GEGLU, .expression = "activate(a, CLN_GELU_TANH) * b"},
    {PLUGIN_GLU, GGML_GLU_OP_GEGLU_ERF, .expression = "activate(a, CLN_GELU) * b"},
    {PLUGIN_GLU, GGML_GLU_OP_GEGLU_QUICK, .expression = "a * logistic(1.702f * a) * b"},
    {PLUGIN_GLU, GGML_GLU_OP_SWIGLU_OAI,
     "fmin(a, q) * logistic(p * fmin(a, q)) * (fmax(fmin(b, q), -q) + 1.0f)", .first_parameter = 2},
};
/* clang-format on */

static const formula *find_formula(plugin_op op, int kind)
{
    for (size_t i = 0; i < CLN_COUNT(formulas); i++)
        if (formulas[i].op == op && formulas[i].kind == kind)
            return &formulas[i];
    return NULL;
}

static const formula *formula_of(const struct ggml_tensor *node)
{
    plugin_op op = plugin_op_of(node);
    return find_formula(op, op == PLUGIN_UNARY || op == PLUGIN_GLU ? ggml_get_op_params_i32(node, 0)
                                                                   : 0);
}

bool plugin_supports_formula(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return formula_of(node) && (ggml_is_empty(node) || !ggml_is_empty(node->src[0])) &&
           plugin_is_plain(node->type) && plugin_is_plain(node->src[0]->type) &&
           (!node->src[1] || plugin_is_plain(node->src[1]->type));
}

bool plugin_is_term_of(const cln_term *term, plugin_op op, int kind)
{
    return term->expression == find_formula(op, kind)->expression;
}

/* ---- Lowering -------------------------------------------------------------------------------- */

static plugin_tensor half_of(plugin_program *program, plugin_tensor both, bool second)
{
    struct ggml_tensor *half =
        plugin_derive(program, both, second ? (size_t)both->ne[0] / 2 * both->nb[0] : 0);
    half->ne[0] /= 2;
    return half;
}

/* One for each row. */
static plugin_tensor as_column(plugin_program *program, plugin_tensor ids)
{
    struct ggml_tensor *column = plugin_derive(program, ids, 0);
    for (size_t side = GGML_MAX_DIMS - 1; side > 0; side--)
        column->ne[side] = ids->ne[side - 1], column->nb[side] = ids->nb[side - 1];
    column->ne[0] = 1;
    return column;
}

static void append_formula(plugin_program *program, plugin_step *step, plugin_tensor shape)
{
    cln_formula *terms = &step->is.formula.terms;
    step->kind = PLUGIN_FORMULA;
    memcpy(step->is.formula.size, shape->ne, sizeof shape->ne);
    while (step->reads.all[terms->input_count])
        terms->input_count++;
    terms->output_count = 1;
    terms->results[0] = terms->term_count ? (uint8_t)(CLN_FIRST_TERM + terms->term_count - 1) : 0;
    plugin_append(program, step);
}

static void add_term(cln_formula *terms, const formula *row, plugin_tensor node, uint8_t a,
                     uint8_t b)
{
    terms->terms[terms->term_count++] =
        (cln_term){row->expression,
                   row->summed,
                   ggml_get_op_params_f32(node, row->first_parameter),
                   ggml_get_op_params_f32(node, row->first_parameter + 1),
                   a,
                   b,
                   row->commutes};
}

void plugin_lower_formula(plugin_program *program, plugin_step step)
{
    plugin_tensor node = step.node, *inputs = step.reads.all;
    cln_formula *terms = &step.is.formula.terms;
    plugin_op op = plugin_op_of(node);
    uint8_t a = op == PLUGIN_ADD_ID;
    if (op == PLUGIN_GLU && !inputs[1]) {
        bool swapped = ggml_get_op_params_i32(node, 1);
        inputs[0] = half_of(program, node->src[0], swapped);
        inputs[1] = half_of(program, node->src[0], !swapped);
    } else if (op == PLUGIN_ADD_ID) {
        inputs[0] = as_column(program, node->src[2]), inputs[1] = node->src[0],
        inputs[2] = node->src[1];
        terms->ports[2].picker = 1;
    }
    add_term(terms, formula_of(node), node, a, inputs[a + 1] ? a + 1 : a);
    if (op == PLUGIN_NORM)
        add_term(terms, find_formula(PLUGIN_RMS_NORM, 0), node, CLN_FIRST_TERM, CLN_FIRST_TERM);
    append_formula(program, &step, op == PLUGIN_SUM_ROWS ? node->src[0] : node);
}

/* A copy has no terms. It goes in index order, so one side must be able to take the other's shape.
 */
void plugin_lower_copy(plugin_program *program, plugin_step step)
{
    plugin_tensor from = step.node->src[0], to = step.node;
    if (plugin_is_plain(from->type) && plugin_is_plain(to->type)) {
        if ((to = plugin_reshaped(program, to, from->ne)) ||
            (from = plugin_reshaped(program, from, (to = step.node)->ne))) {
            step.reads.all[0] = from, step.writes[0] = to;
            append_formula(program, &step, to);
            return;
        }
    }
    plugin_append(program, &step);
}

void plugin_lower_blanking(plugin_program *program, const char *origin, plugin_tensor rows,
                           plugin_tensor ids)
{
    plugin_step step = {
        .origin = origin, .reads.all = {rows, as_column(program, ids)}, .writes = {rows}};
    step.is.formula.terms =
        (cln_formula){.term_count = 1, .terms = {{"as_int(b) < 0 ? 0.0f : a", .b = 1}}};
    append_formula(program, &step, rows);
}

/* ---- Emitting -------------------------------------------------------------------------------- */

bool plugin_formula_in_place(const plugin_step *step, size_t write, size_t read)
{
    plugin_tensor out = step->writes[write];
    return plugin_lie_alike(out, step->reads.all[read]) && out->ne[0] == step->is.formula.size[0] &&
           !step->is.formula.terms.ports[read].picker;
}

/* Ports share a buffer if they have one owner, so that a program does not depend on placement. */
static void describe_ports(const plugin_step *step, cln_formula *terms, cln_formula_arguments *is,
                           plugin_tensor *buffers)
{
    plugin_tensor tensors[PLUGIN_MOST_TENSORS];
    for (size_t i = 0, count = plugin_list_tensors(step, tensors); i < count; i++) {
        cln_port *port = &terms->ports[i];
        cln_tensor *described = &is->ports[i];
        while (buffers[port->buffer] &&
               (plugin_value_of(buffers[port->buffer]) != plugin_value_of(tensors[i]) ||
                !plugin_share_allocation(buffers[port->buffer], tensors[i])))
            port->buffer++;
        buffers[port->buffer] = tensors[i];
        *described = plugin_describe(tensors[i]);
        port->type = described->type;
        port->is_narrow = i >= terms->input_count && described->size[0] < is->size[0];
        for (size_t side = 0; side < GGML_MAX_DIMS; side++) {
            if (described->size[side] == 1)
                described->stride[side] = 0;
            else if (!port->picker || side != 1)
                port->repeats |= described->size[side] != is->size[side];
        }
    }
}

/* Longer rows fill the work-groups better. */
static void join_rows(const cln_formula *terms, cln_formula_arguments *is)
{
    size_t ports = (size_t)terms->input_count + terms->output_count;
    for (size_t side = 1; side < GGML_MAX_DIMS; side++) {
        for (size_t i = 0; i < ports; i++) {
            const unsigned *stride = is->ports[i].stride;
            if (terms->ports[i].repeats || terms->ports[i].picker || terms->ports[i].is_narrow ||
                (is->size[side] > 1 && stride[side] != (uint64_t)stride[0] * is->size[0]))
                return;
        }
        is->size[0] *= is->size[side], is->size[side] = 1;
    }
}

void plugin_emit_formula(plugin_builder *builder, const plugin_step *step)
{
    cln_formula terms = step->is.formula.terms;
    cln_formula_arguments is = {0};
    plugin_tensor buffers[CLN_MOST_PORTS] = {0};
    for (size_t side = 0; side < GGML_MAX_DIMS; side++)
        is.size[side] = (unsigned)step->is.formula.size[side];
    cln_list_parameters(&terms, is.parameters);
    describe_ports(step, &terms, &is, buffers);
    size_t sums = cln_sum_count(&terms);
    if (sums == 0)
        join_rows(&terms, &is);

    uint64_t rows = (uint64_t)is.size[1] * is.size[2] * is.size[3];
    plugin_launch launch = {
        plugin_choose(builder, (cln_job){CLN_FORMULA, .m = rows, .k = sums ? is.size[0] : 1,
                                         .of.formula = &terms}),
        buffers,
        cln_buffer_count(&terms),
        PLUGIN_ARGUMENTS(is),
        .groups = rows,
        .group_work = sums * is.size[0]};
    if (sums == 0) {
        uint64_t lanes = cln_lanes(&launch.kernel.chosen), each = launch.kernel.needs.step;
        while (1U << is.log2_row_lanes < lanes && each << is.log2_row_lanes < is.size[0])
            is.log2_row_lanes++;
        is.stretches = (unsigned)cln_div_up(is.size[0], each * lanes);
        launch.groups = cln_div_up(rows << is.log2_row_lanes, lanes) * is.stretches;
    }
    plugin_add_launch(builder, &launch);
}

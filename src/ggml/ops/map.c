/* Operations that one expression says, value by value. */
#include "ggml/ops/ops.h"

#include <stdio.h>

typedef struct {
    enum ggml_op op;
    int kind;               /* of UNARY and GLU */
    const char *expression; /* in the values a and b, and the parameters p and q */
    uint32_t first_parameter;
} formula;

/* clang-format off */
static const formula formulas[] = {
    {GGML_OP_ADD, .expression = "a + b"},
    {GGML_OP_ADD_ID, .expression = "a + b"},
    {GGML_OP_SUB, .expression = "a - b"},
    {GGML_OP_MUL, .expression = "a * b"},
    {GGML_OP_DIV, .expression = "a / b"},
    {GGML_OP_SQR, .expression = "a * a"},
    {GGML_OP_SQRT, .expression = "sqrt(a)"},
    {GGML_OP_SCALE, .expression = "a * p + q"},
    {GGML_OP_CLAMP, .expression = "fmax(fmin(a, q), p)"},
    {GGML_OP_REPEAT, .expression = "a"},
    {GGML_OP_UNARY, GGML_UNARY_OP_NEG, .expression = "-a"},
    {GGML_OP_UNARY, GGML_UNARY_OP_EXP, .expression = "exp(a)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_TANH, .expression = "tanh(a)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_SIGMOID, .expression = "logistic(a)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_SOFTPLUS, .expression = "softplus(a)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_RELU, .expression = "activate(a, CLN_RELU)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_SILU, .expression = "activate(a, CLN_SILU)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_GELU, .expression = "activate(a, CLN_GELU_TANH)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_GELU_ERF, .expression = "activate(a, CLN_GELU)"},
    {GGML_OP_UNARY, GGML_UNARY_OP_GELU_QUICK, .expression = "a * logistic(1.702f * a)"},
    {GGML_OP_GLU, GGML_GLU_OP_REGLU, .expression = "activate(a, CLN_RELU) * b"},
    {GGML_OP_GLU, GGML_GLU_OP_SWIGLU, .expression = "activate(a, CLN_SILU) * b"},
    {GGML_OP_GLU, GGML_GLU_OP_GEGLU, .expression = "activate(a, CLN_GELU_TANH) * b"},
    {GGML_OP_GLU, GGML_GLU_OP_GEGLU_ERF, .expression = "activate(a, CLN_GELU) * b"},
    {GGML_OP_GLU, GGML_GLU_OP_GEGLU_QUICK, .expression = "a * logistic(1.702f * a) * b"},
    {GGML_OP_GLU, GGML_GLU_OP_SWIGLU_OAI,
     "fmin(a, q) * logistic(p * fmin(a, q)) * (fmax(fmin(b, q), -q) + 1.0f)", .first_parameter = 2},
};
/* clang-format on */

static const formula *formula_of(const struct ggml_tensor *node)
{
    int kind =
        node->op == GGML_OP_UNARY || node->op == GGML_OP_GLU ? ggml_get_op_params_i32(node, 0) : 0;
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++)
        if (formulas[i].op == node->op && formulas[i].kind == kind)
            return &formulas[i];
    return NULL;
}

bool plugin_supports_map(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return formula_of(node) && plugin_is_plain(node->type) && plugin_is_plain(node->src[0]->type) &&
           (!node->src[1] || plugin_is_plain(node->src[1]->type));
}

static struct ggml_tensor half_of(const struct ggml_tensor *both, bool second)
{
    struct ggml_tensor half =
        plugin_view_of(both, second ? (size_t)both->ne[0] / 2 * both->nb[0] : 0);
    half.ne[0] /= 2;
    return half;
}

static bool is_flat(const struct ggml_tensor *tensor, const struct ggml_tensor *like)
{
    return !tensor || (tensor->type == GGML_TYPE_F32 && ggml_is_contiguous(tensor) &&
                       ggml_are_same_shape(tensor, like));
}

void plugin_emit_scaled_map(plugin_builder *builder, const struct ggml_tensor *node,
                            const struct ggml_tensor *factor, const struct ggml_tensor *out)
{
    const formula *row = formula_of(node);
    char expression[96];
    snprintf(expression, sizeof expression, factor ? "(%s) * b" : "%s", row->expression);
    const struct ggml_tensor *a = node->src[0], *b = factor ? factor : node->src[1],
                             *rows = node->src[2];
    struct ggml_tensor halves[2];
    if (node->op == GGML_OP_GLU && !b) {
        bool swapped = ggml_get_op_params_i32(node, 1);
        halves[0] = half_of(a, swapped), halves[1] = half_of(a, !swapped);
        a = &halves[0], b = &halves[1];
    }
    cln_map is = {.count = (unsigned)ggml_nelements(node),
                  .a = plugin_describe(a),
                  .b = plugin_describe(b),
                  .out = plugin_describe(out),
                  .rows_of_b = {plugin_describe(rows), rows && b ? (unsigned)b->ne[1] : 0},
                  .p = ggml_get_op_params_f32(node, row->first_parameter),
                  .q = ggml_get_op_params_f32(node, row->first_parameter + 1),
                  .flat = !rows && is_flat(a, out) && is_flat(b, out) && is_flat(out, out)};
    plugin_source source;
    plugin_write_map(&source, &builder->limits, expression);
    plugin_add_launch(
        builder,
        &(plugin_launch){&source, PLUGIN_TENSORS(a, b, rows, out), PLUGIN_ARGUMENTS(is),
                         .groups = plugin_div_up(is.count, (size_t)CLN_MAP_EACH * source.lanes)});
}

void plugin_emit_map(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_emit_scaled_map(builder, node, NULL, node);
}

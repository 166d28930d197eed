/* Operations that one expression says, value by value. */
#include "ggml/ops/ops.h"

#include <stdio.h>

typedef struct {
    plugin_op op;
    int kind;               /* of UNARY and GLU */
    const char *expression; /* in the values a and b, and the parameters p and q */
    uint32_t first_parameter;
} formula;

/* clang-format off */
static const formula formulas[] = {
    {PLUGIN_ADD, .expression = "a + b"},
    {PLUGIN_ADD_ID, .expression = "a + b"},
    {PLUGIN_SUB, .expression = "a - b"},
    {PLUGIN_MUL, .expression = "a * b"},
    {PLUGIN_DIV, .expression = "a / b"},
    {PLUGIN_SQR, .expression = "a * a"},
    {PLUGIN_SQRT, .expression = "sqrt(a)"},
    {PLUGIN_SCALE, .expression = "a * p + q"},
    {PLUGIN_CLAMP, .expression = "fmax(fmin(a, q), p)"},
    {PLUGIN_FILL, .expression = "p"},
    {PLUGIN_REPEAT, .expression = "a"},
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

static const formula *formula_of(const struct ggml_tensor *node)
{
    int kind = plugin_op_of(node) == PLUGIN_UNARY || plugin_op_of(node) == PLUGIN_GLU
                   ? ggml_get_op_params_i32(node, 0)
                   : 0;
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++)
        if (formulas[i].op == plugin_op_of(node) && formulas[i].kind == kind)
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

static void add_map(plugin_builder *builder, const char *expression, const struct ggml_tensor *a,
                    const struct ggml_tensor *b, const struct ggml_tensor *rows,
                    const struct ggml_tensor *out, cln_map is)
{
    is.count = (unsigned)ggml_nelements(out);
    is.a = plugin_describe(a), is.b = plugin_describe(b), is.out = plugin_describe(out);
    is.rows_of_b = plugin_describe(rows);
    is.flat = !rows && is_flat(a, out) && is_flat(b, out) && is_flat(out, out);
    const cln_job job = {CLN_MAP, .m = is.count, .of.expression = expression};
    plugin_add_launch(builder,
                      &(plugin_launch){plugin_choose(builder, job), PLUGIN_TENSORS(a, b, rows, out),
                                       PLUGIN_ARGUMENTS(is)});
}

void plugin_emit_blanking(plugin_builder *builder, const struct ggml_tensor *rows,
                          const struct ggml_tensor *ids)
{
    struct ggml_tensor beside = plugin_view_of(ids, 0);
    for (size_t side = GGML_MAX_DIMS - 1; side > 0; side--)
        beside.ne[side] = ids->ne[side - 1], beside.nb[side] = ids->nb[side - 1];
    beside.ne[0] = 1;
    add_map(builder, "as_int(b) < 0 ? 0.0f : a", rows, &beside, NULL, rows, (cln_map){0});
}

void plugin_emit_scaled_map(plugin_builder *builder, const struct ggml_tensor *node,
                            const struct ggml_tensor *factor, const struct ggml_tensor *out)
{
    const formula *row = formula_of(node);
    char expression[96];
    snprintf(expression, sizeof expression, factor ? "(%s) * b" : "%s", row->expression);
    const struct ggml_tensor *a = node->src[0], *b = factor ? factor : node->src[1];
    struct ggml_tensor halves[2];
    if (plugin_op_of(node) == PLUGIN_GLU && !b) {
        bool swapped = ggml_get_op_params_i32(node, 1);
        halves[0] = half_of(a, swapped), halves[1] = half_of(a, !swapped);
        a = &halves[0], b = &halves[1];
    }
    add_map(builder, expression, a, b, node->src[2], out,
            (cln_map){.p = ggml_get_op_params_f32(node, row->first_parameter),
                      .q = ggml_get_op_params_f32(node, row->first_parameter + 1)});
}

void plugin_emit_map(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_emit_scaled_map(builder, node, NULL, node);
}

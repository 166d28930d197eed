#include "ggml/ops/names.h"

#include "base/text.h"

#define ROW(name, operands, parameters) [PLUGIN_##name] = {#name, operands, parameters},
static const struct {
    const char *name;
    size_t operands, parameters;
} ops[PLUGIN_OP_COUNT] = {PLUGIN_OPS(ROW)};

enum { MOST_NUMBERS = 256 };
static plugin_op by_number[MOST_NUMBERS];

static plugin_op op_named(const char *name)
{
    plugin_op op = PLUGIN_OP_COUNT - 1;
    while (op != PLUGIN_UNKNOWN_OP && !cln_same_name(name, ops[op].name))
        op--;
    return op;
}

/* ggml does not tell how many it has, but in every release GLU is the last of ours. */
void plugin_learn_ops(void)
{
    for (unsigned number = 0; number < MOST_NUMBERS; number++)
        if ((by_number[number] = op_named(ggml_op_name((enum ggml_op)number))) == PLUGIN_GLU)
            return;
}

plugin_op plugin_op_of(const struct ggml_tensor *node)
{
    return (unsigned)node->op < MOST_NUMBERS ? by_number[node->op] : PLUGIN_UNKNOWN_OP;
}

bool plugin_understands(const struct ggml_tensor *node)
{
    plugin_op op = plugin_op_of(node);
    bool understood = op != PLUGIN_UNKNOWN_OP;
    for (size_t i = ops[op].operands; i < GGML_MAX_SRC; i++)
        understood &= !node->src[i];
    for (size_t i = ops[op].parameters; i < sizeof node->op_params / sizeof *node->op_params; i++)
        understood &= !node->op_params[i];
    return understood;
}

bool plugin_is_operation_name(const char *name)
{
    bool found = op_named(name) != PLUGIN_UNKNOWN_OP;
    for (enum ggml_unary_op op = 0; op < GGML_UNARY_OP_COUNT; op++)
        found |= cln_same_name(name, ggml_unary_op_name(op));
    for (enum ggml_glu_op op = 0; op < GGML_GLU_OP_COUNT; op++)
        found |= cln_same_name(name, ggml_glu_op_name(op));
    return found;
}

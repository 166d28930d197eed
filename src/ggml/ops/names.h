/* ggml's operations that the plug-in knows. Releases number them differently, so they go by name.
 */
#ifndef PLUGIN_NAMES_H
#define PLUGIN_NAMES_H

#include <ggml.h>

/* Each with how many operands and parameters we understand. A later release may add more. */
#define PLUGIN_OPS(X)                                                                              \
    X(NONE, 0, 0)                                                                                  \
    X(VIEW, 1, 2)                                                                                  \
    X(RESHAPE, 1, 0)                                                                               \
    X(PERMUTE, 1, 4)                                                                               \
    X(TRANSPOSE, 1, 0)                                                                             \
    X(ADD, 2, 0)                                                                                   \
    X(ADD_ID, 3, 0)                                                                                \
    X(SUB, 2, 0)                                                                                   \
    X(MUL, 2, 0)                                                                                   \
    X(DIV, 2, 0)                                                                                   \
    X(SQR, 1, 0)                                                                                   \
    X(SQRT, 1, 0)                                                                                  \
    X(SCALE, 1, 2)                                                                                 \
    X(CLAMP, 1, 2)                                                                                 \
    X(FILL, 1, 1)                                                                                  \
    X(REPEAT, 1, 0)                                                                                \
    X(UNARY, 1, 1)                                                                                 \
    X(GLU, 2, 4)                                                                                   \
    X(NORM, 1, 1)                                                                                  \
    X(RMS_NORM, 1, 1)                                                                              \
    X(L2_NORM, 1, 1)                                                                               \
    X(SUM_ROWS, 1, 0)                                                                              \
    X(SOFT_MAX, 3, 2)                                                                              \
    X(ARGSORT, 1, 1)                                                                               \
    X(CPY, 2, 0)                                                                                   \
    X(CONT, 1, 0)                                                                                  \
    X(DUP, 1, 0)                                                                                   \
    X(CONCAT, 2, 1)                                                                                \
    X(PAD, 1, 9)                                                                                   \
    X(GET_ROWS, 2, 0)                                                                              \
    X(SET_ROWS, 3, 0)                                                                              \
    X(MUL_MAT, 2, 4)                                                                               \
    X(MUL_MAT_ID, 3, 4)                                                                            \
    X(ROPE, 3, 16)                                                                                 \
    X(FLASH_ATTN_EXT, 5, 5)                                                                        \
    X(SSM_CONV, 2, 0)                                                                              \
    X(SSM_SCAN, 7, 1)                                                                              \
    X(GATED_DELTA_NET, 6, 1)

#define PLUGIN_ENUMERATOR(name, operands, parameters) PLUGIN_##name,
typedef enum { PLUGIN_UNKNOWN_OP, PLUGIN_OPS(PLUGIN_ENUMERATOR) PLUGIN_OP_COUNT } plugin_op;

/* Asks the program's ggml for its numbers. Call it before the rest. */
void plugin_learn_ops(void);

plugin_op plugin_op_of(const struct ggml_tensor *node);

/* The operation is known, and the node has no operand or parameter beyond those that we know. */
bool plugin_understands(const struct ggml_tensor *node);

/* As ggml prints them: "MUL_MAT", "SILU". */
bool plugin_is_operation_name(const char *name);

#endif

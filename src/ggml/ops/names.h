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
    X(UNARY, 1, 5)                                                                                 \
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
    X(LOG, 1, 0)                                                                                   \
    X(SIN, 1, 0)                                                                                   \
    X(COS, 1, 0)                                                                                   \
    X(LEAKY_RELU, 1, 1)                                                                            \
    X(SUM, 1, 0)                                                                                   \
    X(MEAN, 1, 0)                                                                                  \
    X(GROUP_NORM, 1, 2)                                                                            \
    X(ACC, 2, 5)                                                                                   \
    X(SET, 2, 5)                                                                                   \
    X(CUMSUM, 1, 0)                                                                                \
    X(ARGMAX, 1, 0)                                                                                \
    X(TOP_K, 1, 0)                                                                                 \
    X(ARANGE, 0, 3)                                                                                \
    X(TIMESTEP_EMBEDDING, 1, 2)                                                                    \
    X(PAD_REFLECT_1D, 1, 2)                                                                        \
    X(ROLL, 1, 4)                                                                                  \
    X(TRI, 1, 1)                                                                                   \
    X(DIAG, 1, 0)                                                                                  \
    X(IM2COL, 2, 7)                                                                                \
    X(IM2COL_3D, 2, 10)                                                                            \
    X(CONV_2D, 2, 6)                                                                               \
    X(CONV_3D, 2, 12)                                                                              \
    X(CONV_2D_DW, 2, 6)                                                                            \
    X(POOL_1D, 1, 4)                                                                               \
    X(POOL_2D, 1, 7)                                                                               \
    X(CONV_TRANSPOSE_1D, 2, 3)                                                                     \
    X(CONV_TRANSPOSE_2D, 2, 1)                                                                     \
    X(COL2IM_1D, 1, 3)                                                                             \
    X(UPSCALE, 1, 1)                                                                               \
    X(RWKV_WKV6, 6, 0)                                                                             \
    X(RWKV_WKV7, 7, 0)                                                                             \
    X(GATED_LINEAR_ATTN, 5, 1)                                                                     \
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

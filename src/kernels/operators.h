/* What a formula's terms can do, under the names that ggml prints.
 *
 * An expression is both OpenCL C and C, in the values a and b, and the parameters p and q. Where an
 * operator has a sum, it may also use s, which is that added up along the row, and the row's length
 * n. It says `divide`, since invariant numerics have their own. */
#ifndef CLN_OPERATORS_H
#define CLN_OPERATORS_H

#include <clinear.h>

#include <stdbool.h>

/* clang-format off */
#define CLN_OPERATORS(PLAIN, COMMUTING, SUMMING) \
    COMMUTING(ADD, a + b) \
    COMMUTING(ADD_ID, a + b) \
    COMMUTING(MUL, a * b) \
    PLAIN(SUB, a - b) \
    PLAIN(DIV, divide(a, b)) \
    PLAIN(SQR, a * a) \
    PLAIN(SQRT, sqrt(a)) \
    PLAIN(LOG, logarithm(a)) \
    PLAIN(SIN, sine(a)) \
    PLAIN(COS, cosine(a)) \
    SUMMING(SUM_ROWS, s, a) \
    SUMMING(MEAN, divide(s, n), a) \
    SUMMING(L2_NORM, a * divide(1.0f, fmax(sqrt(s), p)), a * a) \
    PLAIN(SCALE, a * p + q) \
    PLAIN(CLAMP, fmax(fmin(a, q), p)) \
    PLAIN(FILL, p) \
    PLAIN(REPEAT, a) \
    PLAIN(NEG, -a) \
    SUMMING(RMS_NORM, a * rsqrt(divide(s, n) + p), a * a) \
    SUMMING(NORM, a - divide(s, n), a) /* and then as RMS_NORM */ \
    PLAIN(EXP, exp(a)) \
    PLAIN(EXPM1, exp(a) - 1.0f) \
    PLAIN(ABS, fabs(a)) \
    PLAIN(SGN, a > 0.0f ? 1.0f : a < 0.0f ? -1.0f : 0.0f) \
    PLAIN(STEP, a > 0.0f ? 1.0f : 0.0f) \
    PLAIN(FLOOR, floor(a)) \
    PLAIN(CEIL, ceil(a)) \
    PLAIN(ROUND, round(a)) \
    PLAIN(TRUNC, trunc(a)) \
    PLAIN(ELU, a > 0.0f ? a : exp(a) - 1.0f) \
    PLAIN(LEAKY_RELU, a > 0.0f ? a : a * p) \
    PLAIN(HARDSIGMOID, fmin(fmax(divide(a + 3.0f, 6.0f), 0.0f), 1.0f)) \
    PLAIN(HARDSWISH, a * fmin(fmax(divide(a + 3.0f, 6.0f), 0.0f), 1.0f)) \
    PLAIN(XIELU, (a > 0.0f ? a * a * p : b) + a * q) /* where b is the next */ \
    PLAIN(XIELU_BELOW, (exp(fmin(a, q)) - 1.0f - a) * p) \
    PLAIN(TANH, tanh(a)) \
    PLAIN(SIGMOID, logistic(a)) \
    PLAIN(SOFTPLUS, softplus(a)) \
    PLAIN(RELU, activate(a, CLN_RELU)) \
    PLAIN(SILU, activate(a, CLN_SILU)) \
    PLAIN(GELU, activate(a, CLN_GELU_TANH)) \
    PLAIN(GELU_ERF, activate(a, CLN_GELU)) \
    PLAIN(GELU_QUICK, a * logistic(1.702f * a)) \
    PLAIN(REGLU, activate(a, CLN_RELU) * b) \
    PLAIN(SWIGLU, activate(a, CLN_SILU) * b) \
    PLAIN(GEGLU, activate(a, CLN_GELU_TANH) * b) \
    PLAIN(GEGLU_ERF, activate(a, CLN_GELU) * b) \
    PLAIN(GEGLU_QUICK, a * logistic(1.702f * a) * b) \
    PLAIN(SWIGLU_OAI, fmin(a, q) * logistic(p * fmin(a, q)) * (fmax(fmin(b, q), -q) + 1.0f)) \
    PLAIN(SWIGLU_CLAMP, activate(fmin(a, q), CLN_SILU) * fmax(fmin(b, q), -q)) \
    PLAIN(BLANKING, b < 0.0f ? 0.0f : a) /* ours: zeros, where b is a negative id */
/* clang-format on */

#define CLN_ENUMERATOR(name, ...) CLN_TERM_##name,
typedef enum cln_operator_id {
    CLN_OPERATORS(CLN_ENUMERATOR, CLN_ENUMERATOR, CLN_ENUMERATOR) CLN_OPERATOR_COUNT
} cln_operator_id;

typedef struct cln_operator {
    const char *name, *expression;
    const char *summed; /* NULL if it has no sum */
    bool commutes;
} cln_operator;

extern const cln_operator cln_operators[CLN_OPERATOR_COUNT];

/* CLN_OPERATOR_COUNT if there is none. */
cln_operator_id cln_operator_named(const char *name);

#endif

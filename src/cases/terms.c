#include "cases/terms.h"

#include <math.h>

double cln_logistic(double value)
{
    return 1 / (1 + exp(-value));
}

double cln_softplus(double value)
{
    return fmax(value, 0) + log1p(exp(-fabs(value)));
}

double cln_activate(double value, unsigned activation)
{
    switch (activation) {
    case CLN_RELU:
        return value < 0 ? 0 : value;
    case CLN_GELU:
        return value / 2 * erfc(-value / M_SQRT2);
    case CLN_GELU_TANH:
        return value / 2 * (1 + tanh(sqrt(M_2_PI) * (value + 0.044715 * value * value * value)));
    case CLN_SILU:
        return value * cln_logistic(value);
    default:
        return value;
    }
}

/* What expressions call. */
#define activate cln_activate
#define logistic cln_logistic
#define softplus cln_softplus
#define rsqrt(value) (1 / sqrt(value))
#define divide(a, b) ((a) / (b))
#define logarithm log
#define sine sin
#define cosine cos

#define VALUE(name, ...)                                                                           \
    case CLN_TERM_##name:                                                                          \
        return FIRST(__VA_ARGS__, 0);
#define FIRST(first, ...) (first)
#define ADDEND(name, expression, summed)                                                           \
    case CLN_TERM_##name:                                                                          \
        return (summed);
#define NOTHING(...)

/* NOLINTBEGIN(bugprone-branch-clone) */
static double value_of(const cln_term *term, double a, double b, double s, double n)
{
    const double p = term->p, q = term->q;
    switch (term->does) {
        CLN_OPERATORS(VALUE, VALUE, VALUE)
    default:
        return NAN;
    }
}

static double addend_of(const cln_term *term, double a)
{
    switch (term->does) {
        CLN_OPERATORS(NOTHING, NOTHING, ADDEND)
    default:
        return 0;
    }
}
/* NOLINTEND(bugprone-branch-clone) */

/* A sum is nudged by its terms' sizes, since they may cancel. */
void cln_evaluate(const cln_formula *formula, cln_values *row, size_t length, double nudge)
{
    for (size_t t = 0; t < formula->term_count; t++) {
        const cln_term *term = &formula->terms[t];
        double sum = 0, by = nudge * (double)(t + 1) * (t % 2 ? -1 : 1);
        for (size_t i = 0; i < length; i++) {
            double addend = addend_of(term, row[i].of[term->a]);
            sum += addend + fabs(addend) * by;
        }
        for (size_t i = 0; i < length; i++)
            row[i].of[CLN_FIRST_TERM + t] =
                value_of(term, row[i].of[term->a], row[i].of[term->b], sum, (double)length) *
                (1 + by);
    }
}

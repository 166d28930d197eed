/* A formula's terms, on the host. */
#ifndef CLN_TERMS_H
#define CLN_TERMS_H

#include "kernels/formula.h"

/* As in cl/base/activations.cl. */
double cln_activate(double value, unsigned activation);
double cln_logistic(double value);
double cln_softplus(double value);

/* A place along a row: its inputs, and then its terms. */
typedef struct cln_values {
    double of[CLN_FIRST_TERM + CLN_MOST_TERMS];
} cln_values;

/* Works out the terms along a row. Each is then made larger or smaller by that share of itself,
 * which shows how much the results owe to rounding. */
void cln_evaluate(const cln_formula *formula, cln_values *row, size_t length, double nudge);

#endif

/* The work that models give a device, without a model: for `clinear check`, and for compilers that
 * run without their device. */
#ifndef CLN_USUAL_H
#define CLN_USUAL_H

#include "kernels/formula.h"

/* Endings of products. The last weighs an expert's results. */
extern const cln_formula cln_swiglu, cln_two_additions, cln_weighing;

/* Programs of their own. */
extern const cln_formula cln_weighted_norm;

/* Each operation of a graph, in the forms that its programs differ by; false past the last. The job
 * has no numerics and no branches, and may point to `formula`. */
bool cln_usual_job_at(size_t index, cln_job *job, cln_formula *formula);

#endif

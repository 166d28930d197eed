/* The cases of a graph's operations. Their answers are worked out in f64, in the plainest way. */
#ifndef CLN_GRAPH_CASES_H
#define CLN_GRAPH_CASES_H

#include "cases/case.h"

/* How many small cases the operation has. */
unsigned cln_turns_of(cln_operation does);

/* Of a case that is begun. It may set the job's m. */
clinear_status cln_graph_case_make(cln_case *own, clinear_error *error);

/* Replaces its commands. */
clinear_status cln_graph_case_launch(cln_case *own, const cln_kernel *kernel, clinear_error *error);

/* ---- For the table in graph_cases.c ---------------------------------------------------------- */

/* Adds and fills the arrays, sets the arguments, and works out a small case's answer. */
typedef clinear_status cln_make_fn(cln_case *own, clinear_error *error);

cln_make_fn cln_make_attention, cln_make_merging, cln_make_blending, cln_make_heads,
    cln_make_formula, cln_make_softmax, cln_make_sorting, cln_make_choosing, cln_make_grouping,
    cln_make_copy, cln_make_join, cln_make_convolution, cln_make_slide, cln_make_recurrence,
    cln_make_time_mix, cln_make_accumulation, cln_make_ramp, cln_make_unfolding, cln_make_sweep,
    cln_make_splat, cln_make_resampling;

/* At a model's size, where the one above makes only small cases. */
cln_make_fn cln_make_lifesize_blending, cln_make_lifesize_sorting, cln_make_lifesize_join,
    cln_make_lifesize_accumulation, cln_make_lifesize_ramp, cln_make_lifesize_unfolding,
    cln_make_lifesize_sweep, cln_make_lifesize_splat, cln_make_lifesize_resampling;

/* Of f32 arithmetic, as a share of an array's largest value. OpenCL's functions may be a few places
 * off. */
#define CLN_F32_ERROR 1e-3F

/* Turns scores into weights. A sink is one more score, and may be -INFINITY. */
void cln_softmax_of(float *scores, uint64_t count, double sink);

#endif

/* Cuts the work into boxes that each lie within one chunk of every operand. */
#ifndef CLN_ROUTE_H
#define CLN_ROUTE_H

#include "op/problem.h"

typedef clinear_status cln_box_fn(void *data, const cln_box *box, clinear_error *error);

/* Boxes that share an output come in the order of k. Along k a box is either whole blocks of w,
 * or lies within one block. */
clinear_status cln_route(const cln_problem *problem, cln_box_fn *visit, void *data,
                         clinear_error *error);

#endif

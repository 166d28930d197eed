/* No byte of y may be written twice, or be an input as well. The same goes for the scratch. */
#ifndef CLN_OVERLAP_H
#define CLN_OVERLAP_H

#include "op/problem.h"

clinear_status cln_check_overlaps(const cln_problem *problem, clinear_error *error);

#endif

/* One launch of a product: which program it takes, and with which arguments. */
#ifndef CLN_OP_LAUNCH_H
#define CLN_OP_LAUNCH_H

#include "op/planner.h"

/* What a program may count on. Launches that are to share a program claim no more than all have. */
typedef struct cln_traits {
    uint64_t x_alignment, w_alignment; /* of every line */
    uint64_t least_n;
    bool continues_sums;
} cln_traits;

/* In all of these the box lies within one piece of each operand. */
cln_job cln_job_of(const cln_problem *problem, const cln_box *box);
cln_traits cln_traits_of(const cln_problem *problem, const cln_box *box);
cln_traits cln_common_traits(cln_traits a, cln_traits b);

clinear_status cln_launch_add(clinear_plan *plan, const cln_problem *problem, const cln_box *box,
                              const cln_kernel *kernel, cln_traits shared, clinear_error *error);

/* All of a problem, in a program that was meant for another which is like it. */
clinear_status cln_launch_add_as(clinear_plan *plan, const cln_problem *problem,
                                 cln_variant variant, clinear_error *error);

#endif

/* The chains of Q, K and V, for the cases of `heads` and of attention that takes them raw. */
#ifndef CLN_CASES_HEADS_H
#define CLN_CASES_HEADS_H

#include "cases/case.h"

typedef struct cln_chain_arrays {
    cln_array *from, *bias, *weight, *to;
} cln_chain_arrays;

typedef struct cln_heads_case {
    cln_heads *is;
    cln_array *positions, *cells, *mixer;
    cln_chain_arrays chains[CLN_CHAINS];
} cln_heads_case;

/* Adds the inputs of chains that end in these arrays, and describes them in `is`. */
cln_heads_case cln_add_chains(cln_case *own, cln_heads *is, cln_array *const to[CLN_CHAINS]);

/* Once the arrays are filled. The tokens go to the cells from `first_cell` on, in any order; in a
 * small case, the values of the chains' last arrays then become their results. */
void cln_run_chains(cln_case *own, const cln_heads_case *of, uint64_t first_cell);

#endif

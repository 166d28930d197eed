/* The strategies of attention, for the table in strategies.c. A work-group takes the `rows` of its
 * needs in queries, and their `step` in cells at a time. */
#ifndef CLN_ATTENTION_H
#define CLN_ATTENTION_H

#include "kernels/graph.h"

cln_objection_fn cln_split_objection, cln_tiled_objection, cln_crews_objection,
    cln_staged_objection;
cln_needs_fn cln_split_needs, cln_tiled_needs, cln_crews_needs, cln_staged_needs;
cln_write_fn cln_write_split, cln_write_tiled, cln_write_crews, cln_write_staged, cln_write_merge;

/* The work-groups that cover the queries of one head of k. */
uint64_t cln_attention_bands(const cln_kernel *kernel, const cln_job *job);

#endif

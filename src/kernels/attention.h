/* The strategies of attention, for the table in strategies.c. A work-group takes the `rows` of its
 * needs in queries, and their `step` in cells at a time. */
#ifndef CLN_ATTENTION_H
#define CLN_ATTENTION_H

#include "kernels/graph.h"

cln_objection_fn cln_split_objection, cln_tiled_objection, cln_crews_objection,
    cln_staged_objection;
cln_needs_fn cln_split_needs, cln_tiled_needs, cln_crews_needs, cln_staged_needs;
cln_write_fn cln_write_split, cln_write_tiled, cln_write_crews, cln_write_staged, cln_write_merge;

enum {
    CLN_WIDEST_HEAD = 576,
    CLN_MOST_UNSPLIT_CELLS = 256 /* fewer are done before a merge could be launched */
};

typedef struct cln_splitting {
    uint64_t groups, group_work;
    bool lacks_room; /* for the parts of as many splits as would keep each work-group short */
} cln_splitting;

/* Sets the bands and the splits, whose parts are to take at most `spare_bytes`. */
cln_splitting cln_split_cells(const cln_kernel *kernel, const cln_job *job,
                              const cln_profile *profile, uint64_t spare_bytes, cln_attention *is);

uint64_t cln_blend_groups(const cln_kernel *kernel, const cln_blending *is);
cln_objection_fn cln_blend_objection;
cln_needs_fn cln_blend_needs;
cln_write_fn cln_write_blend;

#endif

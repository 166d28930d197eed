/* The programs of a graph. Nothing here knows ggml, so offline compilers get the same text. */
#ifndef CLN_GRAPH_H
#define CLN_GRAPH_H

#include "kernels/text.h"

/* What the job leaves at zero becomes F32, or one. */
cln_job cln_filled_in(cln_job job);

const char *cln_operation_name(cln_operation does);

void cln_write_graph_program(const cln_kernel *kernel, const cln_job *job, cln_text *text);

/* A multiplication takes these kernels longer than a product's, and up to two turns of a loop. */
static inline uint64_t cln_launch_work(const cln_profile *profile)
{
    return profile->work / 4;
}

static inline uint64_t cln_lane_work(const cln_profile *profile)
{
    return profile->loop_turns / 2;
}

/* The floats of local memory that a sum along a row takes. */
static inline uint64_t cln_sum_parts(const cln_kernel *kernel, const cln_job *job)
{
    return job->numerics->is_invariant ? CLN_STRANDS : cln_lanes(kernel);
}

/* How a batch's picks are to be grouped into tiles. It has no tensors yet. */
cln_grouping cln_grouping_for(uint64_t picks, uint64_t experts);

/* Of a token's heads, those that one work-group of `heads` takes. */
unsigned cln_heads_for_each_group(const cln_profile *profile, uint64_t heads, uint64_t tokens);

/* The values that a lane of a copy moves. At most one type is quantized. */
uint32_t cln_copied_together(const cln_format *from, const cln_format *to);

/* The widest head that can be mixed or encoded on its way out. */
uint64_t cln_most_staged(const cln_profile *profile);

/* The most experts that one launch can choose from. */
uint64_t cln_most_experts(const cln_profile *profile);

/* ---- For the table in strategies.c ----------------------------------------------------------- */

typedef const char *cln_objection_fn(const cln_kernel *kernel, const cln_job *job);
typedef cln_needs cln_needs_fn(const cln_kernel *kernel, const cln_job *job);
typedef void cln_write_fn(const cln_kernel *kernel, const cln_job *job, cln_text *text);

/* Of a kernel whose lanes lie in one line, along k. */
cln_objection_fn cln_line_objection, cln_recur_objection;
cln_needs_fn cln_lane_for_each, cln_group_for_each, cln_heads_needs, cln_choose_needs,
    cln_recur_needs;
cln_write_fn cln_write_heads, cln_write_sorting, cln_write_copy, cln_write_recur,
    cln_write_time_mix, cln_write_unfold, cln_write_resample;

/* The files that all of cl/graph need, if the text has none yet; and one of cl/graph after them. */
void cln_include_shared(cln_text *text);
void cln_include_for_graph(cln_text *text, const char *name);

/* Defines NAME_fetch_eight and the rest of reader.cl for each name, and its format. */
void cln_include_readers(cln_text *text, size_t count, const char *const *names,
                         const cln_format *const *formats);

#endif

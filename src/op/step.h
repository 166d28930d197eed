/* One launch of a plan: the one place that sets a kernel's arguments and enqueues it. */
#ifndef CLN_STEP_H
#define CLN_STEP_H

#include "op/context.h"
#include "op/problem.h"

typedef struct cln_step {
    cln_loan *loan;
    size_t grid[3], group[3];
    cl_mem buffers[CLN_ROLES]; /* retained */

    /* Where w's buffer ends inside a word that is needed, that word's bytes are copied out first.
     */
    cl_mem ragged_copy;
    size_t ragged_offset, ragged_bytes;
} cln_step;

/* The box lies within one piece of each operand. If this fails there is nothing to free. */
clinear_status cln_step_init(cln_step *step, clinear_context *context, const cln_problem *problem,
                             const cln_box *box, const cln_kernel *kernel, clinear_error *error);
void cln_step_free(cln_step *step, clinear_context *context);

cl_int cln_step_enqueue(const cln_step *step, cl_command_queue queue, cl_uint wait_count,
                        const cl_event *wait_list, cl_event *event);

#endif

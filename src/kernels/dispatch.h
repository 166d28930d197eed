/* One of a graph's kernels as commands: in as many launches as keep each within bounds. */
#ifndef CLN_DISPATCH_H
#define CLN_DISPATCH_H

#include "device/commands.h"
#include "kernels/graph.h"

typedef struct cln_dispatch {
    const cln_kernel *kernel;
    const cln_job *job;
    cl_mem buffers[CLN_MAX_BUFFERS];
    unsigned int *first_group; /* at the start of the arguments */
    uint64_t groups;           /* 0 for as many as the job's rows take */
    uint64_t group_work;       /* multiplications; 0 for a few in each lane */
} cln_dispatch;

clinear_status cln_dispatch_add(cln_commands *commands, const cln_profile *profile,
                                const cln_dispatch *dispatch, clinear_error *error);

#endif

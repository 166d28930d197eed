/* The kernels that can do a job, best first: a pure function of the device's limits and the job. */
#ifndef CLN_CHOICE_H
#define CLN_CHOICE_H

#include "select/kernel.h"

/* `vector_width` counts floats; `own_local_memory` is false where it is only emulated. */
cln_limits cln_limits_of(const clinear_device_info *device, uint32_t vector_width,
                         bool own_local_memory);

typedef struct cln_choice {
    const cln_job *job;
    const cln_limits *limits;
    const char *forced; /* NULL, a strategy, or a strategy with parameters: a name that parses */
    const char *tuned;  /* NULL, or a kernel to offer before the rules' */

    /* These start at zero. */
    uint64_t rules_done; /* a bit for each */
    bool begun, ended;
    const char *objection; /* to the last kernel passed over */
} cln_choice;

/* False when there are no more. */
bool cln_choice_next(cln_choice *choice, cln_kernel *kernel);

#endif

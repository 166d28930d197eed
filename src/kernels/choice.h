/* The kernels that can do a job, best first: a pure function of the device's profile and the job.
 */
#ifndef CLN_CHOICE_H
#define CLN_CHOICE_H

#include "kernels/kernel.h"

/* Rules rank in the table's order. Neighbours that have a cost form one league, and rank by time.
 */
typedef struct cln_rank {
    size_t league; /* counted from 1 */
    uint64_t time;
    size_t rule;
} cln_rank;

typedef struct cln_choice {
    const cln_job *job;
    const cln_profile *profile;
    const char *forced; /* NULL, a strategy, or a strategy with parameters: a name that parses */
    const char *tuned;  /* NULL, or a kernel to offer before the rules' */

    /* These start at zero. */
    cln_rank offered;
    bool begun, ended;
    const char *objection; /* to the last kernel passed over */
} cln_choice;

/* False when there are no more. */
bool cln_choice_next(cln_choice *choice, cln_kernel *kernel);

/* Whether a product's default kernel would norm x sooner than a launch of its own does. */
bool cln_would_norm(const cln_job *job, const cln_profile *profile);

/* Whether the device has the instruction that the kernel rounds for, if it rounds. */
bool cln_pays(const cln_kernel *kernel, const cln_job *job);

/* Whether a rule has a kernel that adds up the job's batch. */
bool cln_would_sum(cln_job job, const cln_profile *profile);

/* What the job's `raw_tokens` may become for so many tokens of all sequences: 0, unless its default
 * kernel can also take their heads raw. */
uint32_t cln_raw_tokens_for(const cln_job *attention, uint64_t tokens, const cln_profile *profile);

#endif

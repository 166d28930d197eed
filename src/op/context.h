/* What a clinear_context holds. */
#ifndef CLN_CONTEXT_H
#define CLN_CONTEXT_H

#include "device/commands.h"
#include "kernels/preferences.h"

#include <stdatomic.h>

/* A device buffer that clinear_apply keeps between calls. */
typedef struct cln_stage {
    cl_mem buffer;
    uint64_t size;
} cln_stage;

struct clinear_context {
    cln_device device;
    cln_profile profile;
    char *paces_folder; /* owned; NULL for none */
    cln_programs programs;
    cln_wish **wishes; /* for new plans; only a context's sole user may set it */
    cln_submission submission;
    cln_preferences preferences;
    _Alignas(8) _Atomic uint64_t loaded_bytes; /* of weights */
    atomic_bool cannot_borrow;                 /* it has failed, and been logged */

    pthread_mutex_t codebook_lock;
    cl_mem codebooks[CLN_CODEBOOKS]; /* each from its first use on */

    pthread_mutex_t probe_lock;
    cln_builders *probe_builders;
    bool has_probed;
    cln_branches branches;

    pthread_mutex_t stage_lock;
    cln_stage x, y, bias;
};

#endif

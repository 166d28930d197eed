/* What a clinear_weights holds. */
#ifndef CLN_WEIGHTS_H
#define CLN_WEIGHTS_H

#include "op/context.h"

struct clinear_weights {
    clinear_context *context;
    clinear_type type;
    uint64_t n, k, bytes;
    size_t chunk_count;
    clinear_chunk chunks[]; /* of whole rows */
};

#endif

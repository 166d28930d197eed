/* The few metadata values that say where the tensors are. The rest are stepped over. */
#ifndef CLN_METADATA_H
#define CLN_METADATA_H

#include "gguf/cursor.h"

typedef struct cln_metadata {
    uint64_t alignment;
    uint64_t part;          /* from 0 */
    uint64_t part_count;    /* 0 or 1 if the file is the whole model */
    uint64_t model_tensors; /* in all parts together; 0 if the file does not say */
} cln_metadata;

clinear_status cln_read_metadata(cln_cursor *cursor, uint64_t key_count, cln_metadata *metadata);

#endif

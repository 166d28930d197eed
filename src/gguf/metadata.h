/* A file's metadata, and the few values in it that say where the tensors are. */
#ifndef CLN_METADATA_H
#define CLN_METADATA_H

#include "gguf/value.h"

/* Starts as all zeros. */
typedef struct cln_values {
    clinear_value *at;
    size_t count;
} cln_values;

void cln_values_free(cln_values *values);

typedef struct cln_metadata {
    uint64_t alignment;
    uint64_t part;          /* from 0 */
    uint64_t part_count;    /* 0 or 1 if the file is the whole model */
    uint64_t model_tensors; /* in all parts together; 0 if the file does not say */
} cln_metadata;

/* Fills `values` unless an earlier part has. The caller frees them even after a failure. */
clinear_status cln_read_metadata(cln_cursor *cursor, uint64_t key_count, cln_values *values,
                                 cln_metadata *metadata);

#endif

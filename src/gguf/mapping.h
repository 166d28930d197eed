/* A whole file, mapped read-only. */
#ifndef CLN_MAPPING_H
#define CLN_MAPPING_H

#include "base/mapped.h"

typedef struct cln_mapping {
    void *bytes;
    size_t size;
    cln_guard *guard;
} cln_mapping;

/* The message leaves it to the caller to name the file. */
clinear_status cln_map(const char *path, cln_mapping *mapping, clinear_error *error);
void cln_unmap(const cln_mapping *mapping);

#endif

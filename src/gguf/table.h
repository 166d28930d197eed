/* A model's tensors, in the file's order and by name, and its metadata. */
#ifndef CLN_TABLE_H
#define CLN_TABLE_H

#include "gguf/metadata.h"

typedef struct cln_entry {
    clinear_tensor tensor;
    uint64_t offset, bytes; /* in the data section of its file */
} cln_entry;

/* Starts as all zeros. */
typedef struct cln_table {
    cln_entry *entries;
    size_t count;
    size_t capacity;
    const clinear_tensor **by_name;
    cln_values values;
} cln_table;

/* Adds an entry that is blank but for a copy of the name. Earlier entries may move. */
clinear_status cln_table_add(cln_table *table, cln_string name, cln_entry **entry,
                             clinear_error *error);

/* Call once, after the last addition and before any search. Refuses a name that occurs twice. */
clinear_status cln_table_index(cln_table *table, clinear_error *error);

/* An unknown name is refused with the nearest ones. */
clinear_status cln_table_find(const cln_table *table, const char *name,
                              const clinear_tensor **tensor, clinear_error *error);

void cln_table_free(cln_table *table);

#endif

/* One GGUF file's header, read from memory. */
#ifndef CLN_PARSE_H
#define CLN_PARSE_H

#include "gguf/metadata.h"
#include "gguf/table.h"

/* Adds the file's tensors to `table`; their data lie within `file`. The caller frees the table
 * even after a failure, and names the file in the message. */
clinear_status cln_gguf_parse(const void *file, size_t size, cln_table *table,
                              cln_metadata *metadata, clinear_error *error);

#endif

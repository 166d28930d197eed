/* A model's metadata, as `clinear inspect` shows it. */
#ifndef CLI_METADATA_H
#define CLI_METADATA_H

#include <clinear_gguf.h>

/* A line for each key, with only the start of a long string or array. */
void cli_print_metadata(const clinear_gguf *gguf);

/* An array of objects, with every value whole. */
void cli_print_metadata_json(const clinear_gguf *gguf);

#endif

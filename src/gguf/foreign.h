/* Files that people take for GGUF. */
#ifndef CLN_FOREIGN_H
#define CLN_FOREIGN_H

#include <stddef.h>
#include <stdint.h>

/* Says what a file without GGUF's signature is instead, and what to do about it. */
const char *cln_foreign_file(const uint8_t *file, size_t size);

#endif

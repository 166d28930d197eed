/* Files in the cache folder. Failures leave their cause in errno. */
#ifndef CLN_STORE_H
#define CLN_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The whole file and a NUL, to be freed; NULL if it cannot be read or is over `limit` bytes. */
char *cln_read_file(const char *path, size_t limit, size_t *size);

/* Makes the folders that are missing, and replaces the file in one step. */
bool cln_replace_file(const char *path, const void *bytes, size_t size);

/* FNV-1a, to name files and to notice damage. Begin with CLN_HASH_START. */
#define CLN_HASH_START 0xcbf29ce484222325U
uint64_t cln_hash(uint64_t hash, const void *bytes, size_t size);

#endif

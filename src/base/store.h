/* Files in the cache folder. Failures leave their cause in errno. */
#ifndef CLN_STORE_H
#define CLN_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The whole file and a NUL, to be freed; NULL if it cannot be read or is over `limit` bytes. */
char *cln_read_file(const char *path, size_t limit, size_t *size);

/* Makes the folders that are missing, and replaces the file all at once. */
bool cln_replace_file(const char *path, const void *bytes, size_t size);

/* Opens or creates a file, which no other process or thread can lock until it is closed or this
 * process ends. -1 on failure, and if it is locked and we are not to `wait`. */
int cln_open_locked(char *path, bool wait);
void cln_close_locked(int file);

/* FNV-1a. It names tuning files, and so must not change. Begin with CLN_HASH_START. */
#define CLN_HASH_START 0xcbf29ce484222325U
uint64_t cln_hash(uint64_t hash, const void *bytes, size_t size);

/* A word at a time, to name programs by their sources and to notice damage in them. */
uint64_t cln_hash_quickly(uint64_t hash, const void *bytes, size_t size);

#endif

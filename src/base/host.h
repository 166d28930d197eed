/* The host's memory, its clock, and how it writes paths. */
#ifndef CLN_HOST_H
#define CLN_HOST_H

#include <stdint.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* windows/posix.h has its own. */
#ifndef CLN_SLASHES
#define CLN_SLASHES "/"
#define CLN_BETWEEN_PATHS ":"
#define CLN_QUOTE '\''
#define CLN_LIBRARY(name) "lib" name ".so"
#endif

/* What follows the last slash. */
static inline const char *cln_file_name(const char *path)
{
    for (const char *slash; (slash = strpbrk(path, CLN_SLASHES));)
        path = slash + 1;
    return path;
}

static inline uint64_t cln_host_bytes(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static inline double cln_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif

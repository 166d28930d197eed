/* The host's memory, and its clock. */
#ifndef CLN_HOST_H
#define CLN_HOST_H

#include <stdint.h>
#include <time.h>
#include <unistd.h>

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

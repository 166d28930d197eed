/* A test double that stands between the library and the real OpenCL driver. Linking it in is
 * enough: its functions take the place of the loader's. It is not thread-safe. */
#ifndef TESTS_DOUBLE_H
#define TESTS_DOUBLE_H

#include <clinear.h>

#include <stdbool.h>

/* What is left at zero is the real driver's. */
typedef struct driver_double {
    /* The device, as it is reported and enforced. */
    cl_device_type type; /* with vectors of eight floats, whatever this machine has */
    size_t group_size;
    cl_ulong local_bytes, allocation_bytes, memory_bytes;
    const char *name, *platform, *driver_version, *extensions;
    cl_uint capability;    /* an NVIDIA card's, as 61 for 6.1 */
    size_t argument_bytes; /* of a kernel */
    bool no_f64, rounds_to_zero;
    bool opencl_1_1;      /* calls that came later abort */
    bool refuses_to_lend; /* CL_MEM_USE_HOST_PTR fails */

    bool no_platform, empty_platform_first;
    bool splits_drivers; /* OCL_ICD_FILENAMES, in place */
    bool has_twin;       /* the first device is listed twice, as if it were two */

    /* The OpenCL call or allocation that fails, counting `calls` from 1. */
    size_t failing_call;
    size_t kernel_group_size;       /* a limit that only a launch finds out about */
    const char *sabotaged;          /* programs whose opening holds this text ... */
    const char *find, *replacement; /* ... have this change made, of the same length */
    int signal_on_sabotage;         /* raised at that moment */
    void (*on_sabotage)(void);      /* or called */
    bool hangs;                     /* a read lasts until the pending alarm */
    cl_int sabotage_code;           /* that building such a program then gives */
    int signal_on_binary;           /* raised as one is loaded */
    bool drops_launches; /* they are accepted, and only their events tell that they failed */
    struct {
        const char *sabotaged, *find, *replacement;
    } also;    /* a second miscompilation */
    bool lost; /* every launch and wait fails */

    /* Counted. */
    size_t calls, sources, binaries, images, kernels, launches, most_groups, flushes;
    size_t unflushed, most_unflushed; /* launches */
    size_t kernels_passed; /* newer ones still alive, added up over all releases of kernels */
    long objects;          /* made or retained, less released */
    long buffers;          /* among those */
} driver_double;

extern driver_double driver;

#endif

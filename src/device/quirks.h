/* What is known about a driver beyond what it reports. */
#ifndef CLN_QUIRKS_H
#define CLN_QUIRKS_H

#include <clinear.h>

#include <stdbool.h>

/* Compilers for which there are rules of their own. */
typedef enum cln_family {
    CLN_OTHER,
    CLN_ADRENO,
    CLN_AMD,
    CLN_INTEL,
    CLN_BEIGNET,
    CLN_MALI,
    CLN_MIDGARD,
    CLN_NVIDIA,
    CLN_POCL,
    CLN_R600,
    CLN_V3D
} cln_family;

/* All zero for a driver without any. */
typedef struct cln_quirks {
    cln_family family;
    bool like_a_gpu;       /* a CPU device that wants a GPU's kernels */
    bool excess_precision; /* it does not round to f32 after each operation */
    bool is_simulated;     /* so slowly that even a small case is a long wait */
    bool sized_at_launch;  /* a kernel must not state the size of its work-group */
    uint32_t units_in_one; /* of those it reports, in what others call a compute unit */
    uint32_t group_size;   /* that it allows every kernel, if less than it reports */
    uint32_t loop_turns;   /* that one work-item may take */
    uint32_t first_groups; /* of a program's first launch, which no later grid's side may pass */
} cln_quirks;

cln_quirks cln_quirks_of(const clinear_device_info *device);

#endif

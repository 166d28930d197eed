/* All that the choice and the size of kernels go by, worked out from what a driver reports. */
#ifndef CLN_PROFILE_H
#define CLN_PROFILE_H

#include "device/properties.h"

/* Devices of one class share their rules. */
typedef enum cln_device_class {
    CLN_NARROW_CPU = 1 << 0,
    CLN_WIDE_CPU = 1 << 1,   /* eight floats in a register */
    CLN_WIDEST_CPU = 1 << 2, /* sixteen, and twice the registers */
    CLN_R600_GPU = 1 << 3,
    CLN_AMD_GPU = 1 << 4, /* GCN and later */
    CLN_INTEL_GPU = 1 << 5,
    CLN_LARGE_NVIDIA_GPU = 1 << 6,
    CLN_SMALL_NVIDIA_GPU = 1 << 7,
    CLN_MALI_GPU = 1 << 8, /* Bifrost and later */
    CLN_ADRENO_GPU = 1 << 9,
    CLN_V3D_GPU = 1 << 10,
    CLN_MIDGARD_GPU = 1 << 11,
    CLN_BEIGNET_GPU = 1 << 12, /* an Intel under that driver */
    CLN_OTHER_GPU = 1 << 13,

    CLN_ANY_CPU = CLN_NARROW_CPU | CLN_WIDE_CPU | CLN_WIDEST_CPU
} cln_device_class;

typedef struct cln_profile {
    const char *name; /* the driver's */
    cln_device_class class;
    uint64_t compute_units;
    uint64_t group_size, local_bytes, private_bytes;
    bool has_local_memory; /* that is more than the ordinary cache */
    uint64_t groups;       /* along each side of a grid */
    uint64_t work;         /* multiply-adds in one launch */
    uint64_t loop_turns;   /* that one work-item may take, nested loops added up */
} cln_profile;

const char *cln_class_name(cln_device_class class);

cln_profile cln_profile_of(const cln_properties *device);

/* Goes by the multiply-adds that the device does in a second, unless that is 0. */
void cln_profile_set_pace(cln_profile *profile, uint64_t pace);

#endif

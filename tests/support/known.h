/* Devices that need not be here, as their drivers describe them. */
#ifndef TESTS_KNOWN_H
#define TESTS_KNOWN_H

#include "kernels/choice.h"

typedef enum known_device {
    H100,
    GTX_750,
    RADEON_VII,
    RADEON_7970,
    RADEON_5870,
    ARC_A770,
    INTEL_HD_5500,
    RUSTICL_R600,
    RUSTICL_INTEL,
    MALI_G52,
    ADRENO_830,
    MESA_G610,
    MESA_G52,
    MESA_T860,
    MESA_V3D,
    MESA_A630,
    MESA_A750,
    MESA_RADEONSI,
    MESA_ZINK,
    EMBEDDED,
    LLVMPIPE,
    AVX512_CPU,
    AVX2_CPU,
    ARM_CPU,
    KNOWN_DEVICES
} known_device;

clinear_device_info known_info(known_device device);
cln_profile known_profile(known_device device);

/* Those that would pass their probes there. */
cln_branches known_branches(known_device device);

/* A single product, on a device with no instructions of its own. */
cln_job known_job(clinear_type type, uint64_t m, uint64_t n, uint64_t k, clinear_numerics numerics);

#endif

#include "support/known.h"

#include "device/profile.h"

#include <string.h>

#define DEVICE(name_, vendor_, platform_, kind_, units, local_kib, group, width)                   \
    {                                                                                              \
        .info = {.name = (name_),                                                                  \
                 .vendor = (vendor_),                                                              \
                 .platform = (platform_),                                                          \
                 .driver = "7.0",                                                                  \
                 .kind = CLINEAR_DEVICE_##kind_,                                                   \
                 .compute_units = (units),                                                         \
                 .local_memory_bytes = (local_kib) << 10,                                          \
                 .max_group_size = (group)},                                                       \
        .vector_width = (width), .local_memory_type = CL_LOCAL                                     \
    }

/* clang-format off */
static const cln_properties devices[KNOWN_DEVICES] = {
    [H100] = DEVICE("NVIDIA H100 80GB HBM3", "NVIDIA Corporation", "NVIDIA CUDA", DISCRETE_GPU, 132, 48, 1024, 1),
    [GTX_750] = DEVICE("GeForce GTX 750", "NVIDIA Corporation", "NVIDIA CUDA", DISCRETE_GPU, 4, 48, 1024, 1),
    [RADEON_VII] = DEVICE("gfx906", "Advanced Micro Devices, Inc.", "AMD Accelerated Parallel Processing",
                          DISCRETE_GPU, 60, 64, 256, 1),
    [RADEON_7970] = DEVICE("AMD Radeon HD 7900 Series (tahiti, LLVM 15.0.6)", "AMD", "Clover",
                           DISCRETE_GPU, 32, 32, 256, 4),
    [RADEON_5870] = DEVICE("AMD CYPRESS (DRM 2.50.0, LLVM 15.0.6)", "AMD", "Clover", DISCRETE_GPU, 10, 32, 256, 4),
    [ARC_A770] = DEVICE("Intel(R) Arc(TM) A770 Graphics", "Intel(R) Corporation", "Intel(R) OpenCL Graphics",
                        DISCRETE_GPU, 512, 64, 1024, 1),
    [INTEL_HD_5500] = DEVICE("Intel(R) HD Graphics 5500", "Intel(R) Corporation", "Intel(R) OpenCL HD Graphics",
                             INTEGRATED_GPU, 24, 64, 256, 1),
    [RUSTICL_R600] = DEVICE("AMD CYPRESS (DRM 2.50.0, LLVM 19.1.7)", "AMD", "rusticl", DISCRETE_GPU, 10, 32, 256, 1),
    [RUSTICL_INTEL] = DEVICE("Mesa Intel(R) HD Graphics 5500 (BDW GT2)", "Intel", "rusticl",
                             INTEGRATED_GPU, 3, 64, 256, 1),
    [MALI_G52] = DEVICE("Mali-G52 r1p0", "ARM", "ARM Platform", INTEGRATED_GPU, 2, 32, 384, 4),
    [ADRENO_830] = DEVICE("QUALCOMM Adreno(TM) 830", "QUALCOMM", "QUALCOMM Snapdragon(TM)", INTEGRATED_GPU, 12, 32, 1024, 1),
    [MESA_G610] = DEVICE("Mali-G610 MC4 (Panfrost)", "Arm", "rusticl", INTEGRATED_GPU, 4, 32, 256, 1),
    [MESA_G52] = DEVICE("Mali-G52 MC4 (Panfrost)", "Arm", "rusticl", INTEGRATED_GPU, 4, 32, 256, 1),
    [MESA_T860] = DEVICE("Mali-T860 MC4 (Panfrost)", "Arm", "rusticl", INTEGRATED_GPU, 4, 32, 128, 1),
    [MESA_V3D] = DEVICE("V3D 7.1.7.0", "Broadcom", "rusticl", INTEGRATED_GPU, 1, 32, 256, 1),
    [MESA_A630] = DEVICE("FD630", "Qualcomm", "rusticl", INTEGRATED_GPU, 2, 32, 2048, 1),
    [MESA_A750] = DEVICE("FD750", "Qualcomm", "rusticl", INTEGRATED_GPU, 6, 32, 2048, 1),
    [MESA_RADEONSI] = DEVICE("AMD Radeon RX 6800 (radeonsi, navi21, ACO)", "AMD", "rusticl", DISCRETE_GPU, 60, 64, 1024, 1),
    [MESA_ZINK] = DEVICE("zink Vulkan 1.4(NVIDIA H100 80GB HBM3)", "NVIDIA", "rusticl", DISCRETE_GPU, 1, 32, 1024, 1),
    [EMBEDDED] = DEVICE("the least that OpenCL allows", "", "", INTEGRATED_GPU, 1, 1, 1, 1),
    [LLVMPIPE] = DEVICE("llvmpipe (LLVM 15.0.6, 256 bits)", "Mesa/X.org", "rusticl", CPU, 1, 32, 1024, 1),
    [AVX512_CPU] = DEVICE("pthread-Intel(R) Xeon(R)", "GenuineIntel", "Portable Computing Language",
                          CPU, 2, 256, 4096, 16),
    [AVX2_CPU] = DEVICE("pthread-Intel(R) Core(TM) i7", "GenuineIntel", "Portable Computing Language",
                        CPU, 8, 256, 4096, 8),
    [ARM_CPU] = DEVICE("pthread-cortex-a53", "ARM", "Portable Computing Language", CPU, 4, 512, 4096, 4),
};
/* clang-format on */

clinear_device_info known_info(known_device device)
{
    return devices[device].info;
}

cln_profile known_profile(known_device device)
{
    cln_properties properties = devices[device];
    properties.quirks = cln_quirks_of(&properties.info);
    return cln_profile_of(&properties);
}

cln_branches known_branches(known_device device)
{
    static const char *const names[KNOWN_DEVICES][CLN_PRIMITIVES] = {
        [H100] = {"nvidia", "nvidia", "nvidia", "nvidia", [CLN_SUMS] = "nvidia"},
        [RADEON_VII] = {"amd", "standard", [CLN_FMA16] = "khronos"},
        [ARC_A770] = {"khronos", "standard", [CLN_FMA16] = "khronos", "khronos"},
        [INTEL_HD_5500] = {NULL, "standard", [CLN_FMA16] = "khronos", "khronos"},
        [MALI_G52] = {"arm", "standard", [CLN_FMA16] = "khronos"},
        [ADRENO_830] = {"khronos", "standard", [CLN_FMA16] = "khronos", [CLN_IMAGES] = "khronos"},
        [MESA_G610] = {"khronos", "standard", [CLN_FMA16] = "khronos"},
        [MESA_G52] = {NULL, "standard", [CLN_FMA16] = "khronos"},
        [MESA_T860] = {NULL, "standard", [CLN_FMA16] = "khronos"},
        [MESA_V3D] = {NULL, "standard"},
        [MESA_A630] = {NULL, "standard", [CLN_FMA16] = "khronos", [CLN_IMAGES] = "khronos"},
        [MESA_A750] = {"khronos", "standard", [CLN_FMA16] = "khronos", [CLN_IMAGES] = "khronos"},
        [MESA_RADEONSI] = {"khronos", "standard", [CLN_FMA16] = "khronos", "khronos"},
        [MESA_ZINK] = {"khronos", "standard", [CLN_FMA16] = "khronos", "khronos"},
        [AVX512_CPU] = {"x86", "x86", "x86"},
        [AVX2_CPU] = {"x86", "x86", "x86"},
    };
    cln_branches branches = {{NULL}};
    const cln_branch *branch;
    for (size_t i = 0; (branch = cln_branch_at(i)); i++) {
        const char *name = names[device][branch->primitive];
        if (name && strcmp(branch->name, name) == 0)
            branches.of[branch->primitive] = branch;
    }
    return branches;
}

cln_job known_job(clinear_type type, uint64_t m, uint64_t n, uint64_t k, clinear_numerics numerics)
{
    cln_job job = {.m = m,
                   .n = n,
                   .k = k,
                   .batch = 1,
                   .scratch_bytes = 64 << 20,
                   .numerics = cln_numerics_get(numerics)};
    cln_format_get(type, &job.format, NULL);
    return job;
}

#include "device/profile.h"

#include "base/sizes.h"

enum {
    MOST_GROUPS = 65535, /* Mesa fails from one more on */

    /* What a large GPU's tiles need to be worth their size. */
    LARGE_GPU_UNITS = 48,
    LARGE_GPU_LOCAL_BYTES = 48 << 10,
    LARGE_GPU_GROUP_SIZE = 256,

    /* A CPU driver keeps it on a thread's stack; a GPU sets it aside for every lane it could run.
     */
    CPU_PRIVATE_BYTES = 640 << 10,
    GPU_PRIVATE_BYTES = 24 << 10,

    /* A slow compute unit does this in about a fifth of a second: no display watchdog minds. */
    SMALL_WORK_PER_UNIT = 1 << 28,
    LARGE_WORK_PER_UNIT = 1 << 30
};

/* In the sense that most drivers give the word. */
static uint64_t units_of(const cln_properties *device)
{
    bool counts_parts = device->quirks.units_in_one && device->info.kind != CLINEAR_DEVICE_CPU;
    return cln_div_up(device->info.compute_units, counts_parts ? device->quirks.units_in_one : 1);
}

static bool is_large(const cln_properties *device)
{
    const clinear_device_info *info = &device->info;
    return info->kind == CLINEAR_DEVICE_DISCRETE_GPU && units_of(device) >= LARGE_GPU_UNITS &&
           device->local_memory_type == CL_LOCAL &&
           info->local_memory_bytes >= LARGE_GPU_LOCAL_BYTES &&
           info->max_group_size >= LARGE_GPU_GROUP_SIZE;
}

static cln_device_class class_of(const cln_properties *device)
{
    if (device->info.kind == CLINEAR_DEVICE_CPU && !device->quirks.like_a_gpu)
        return device->vector_width >= 16  ? CLN_WIDEST_CPU
               : device->vector_width >= 8 ? CLN_WIDE_CPU
                                           : CLN_NARROW_CPU;
    switch (device->quirks.family) {
    case CLN_R600:
        return CLN_R600_GPU;
    case CLN_AMD:
        return CLN_AMD_GPU;
    case CLN_INTEL:
        return CLN_INTEL_GPU;
    case CLN_NVIDIA:
        return is_large(device) ? CLN_LARGE_NVIDIA_GPU : CLN_SMALL_NVIDIA_GPU;
    default:
        return CLN_OTHER_GPU;
    }
}

cln_profile cln_profile_of(const cln_properties *device)
{
    cln_device_class class = class_of(device);
    bool slow = !(class & CLN_ANY_CPU) && !is_large(device);
    return (cln_profile){
        .class = class,
        .compute_units = units_of(device),
        .group_size = device->info.max_group_size,
        .local_bytes = device->info.local_memory_bytes,
        .private_bytes = class & CLN_ANY_CPU ? CPU_PRIVATE_BYTES : GPU_PRIVATE_BYTES,
        .groups = device->quirks.first_groups ? device->quirks.first_groups : MOST_GROUPS,
        .work = units_of(device) * (slow ? SMALL_WORK_PER_UNIT : LARGE_WORK_PER_UNIT),
        .loop_turns = device->quirks.loop_turns ? device->quirks.loop_turns : UINT64_MAX,
    };
}

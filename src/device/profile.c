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

    /* Unless its pace is known. A slow compute unit does this in about a fifth of a second. */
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
    case CLN_BEIGNET:
        return CLN_BEIGNET_GPU;
    case CLN_MALI:
        return CLN_MALI_GPU;
    case CLN_MIDGARD:
        return CLN_MIDGARD_GPU;
    case CLN_ADRENO:
        return CLN_ADRENO_GPU;
    case CLN_V3D:
        return CLN_V3D_GPU;
    case CLN_NVIDIA:
        return is_large(device) ? CLN_LARGE_NVIDIA_GPU : CLN_SMALL_NVIDIA_GPU;
    default:
        return CLN_OTHER_GPU;
    }
}

const char *cln_class_name(cln_device_class class)
{
    static const char *const names[] = {
        "narrow CPU",   "wide CPU", "widest CPU", "r600", "AMD",     "Intel",   "large NVIDIA",
        "small NVIDIA", "Mali",     "Adreno",     "V3D",  "Midgard", "Beignet", "other GPU"};
    _Static_assert(1 << (sizeof names / sizeof *names - 1) == CLN_OTHER_GPU, "one for each");
    return names[__builtin_ctz(class)];
}

cln_profile cln_profile_of(const cln_properties *device)
{
    cln_device_class class = class_of(device);
    bool slow = !(class & CLN_ANY_CPU) && !is_large(device);
    return (cln_profile){
        .name = device->info.name,
        .class = class,
        .compute_units = units_of(device),
        .group_size = cln_min(device->info.max_group_size,
                              device->quirks.group_size ? device->quirks.group_size : UINT32_MAX),
        .local_bytes = device->info.local_memory_bytes,
        .private_bytes = class & CLN_ANY_CPU ? CPU_PRIVATE_BYTES : GPU_PRIVATE_BYTES,
        /* Rusticl says of every GPU that it has none. */
        .has_local_memory = !(class & (CLN_MALI_GPU | CLN_MIDGARD_GPU | CLN_V3D_GPU)),
        .groups = device->quirks.first_groups ? device->quirks.first_groups : MOST_GROUPS,
        .work = units_of(device) * (slow ? SMALL_WORK_PER_UNIT : LARGE_WORK_PER_UNIT),
        .loop_turns = device->quirks.loop_turns ? device->quirks.loop_turns : UINT64_MAX,
    };
}

/* A matvec runs at a tenth to a thirtieth of the pace, and watchdogs allow half a second or more.
 * A count of units is not believed if each would be several times as fast as the fastest known. */
void cln_profile_set_pace(cln_profile *profile, uint64_t pace)
{
    enum { LAUNCHES_IN_A_SECOND = 64, LEAST_WORK = 1 << 24, MOST_UNITS = 1024, FAR_TOO_FEW = 4 };
    const uint64_t fast_unit = (uint64_t)128 * 2000 * 1000 * 1000; /* 128 lanes at 2 GHz */
    if (pace == 0)
        return;
    profile->work = cln_max(pace / LAUNCHES_IN_A_SECOND, LEAST_WORK);
    if (pace / fast_unit >= FAR_TOO_FEW * profile->compute_units)
        profile->compute_units = cln_power_of_two_from(cln_min(pace / fast_unit, MOST_UNITS));
}

#include "device/properties.h"

#include "base/sizes.h"
#include "base/text.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    cl_device_id id;
    bool failed;
} inquiry;

static void ask(inquiry *device, cl_device_info question, void *answer, size_t size)
{
    if (clGetDeviceInfo(device->id, question, size, answer, NULL) != CL_SUCCESS)
        device->failed = true;
}

#define ASK(device, question, answer) ask(device, question, &(answer), sizeof(answer))

/* Some drivers pad their strings with spaces. */
static const char *keep_text(char *raw, char kept[CLN_NAME_SIZE])
{
    for (size_t length = strlen(raw); length > 0 && raw[length - 1] == ' '; length--)
        raw[length - 1] = '\0';
    cln_escape(kept, CLN_NAME_SIZE, raw + strspn(raw, " "));
    return kept;
}

static const char *ask_text(inquiry *device, cl_device_info question, char kept[CLN_NAME_SIZE])
{
    char raw[4 * CLN_NAME_SIZE] = "";
    ask(device, question, raw, sizeof raw - 1);
    return keep_text(raw, kept);
}

static bool is_before_1_2(const char *version)
{
    return strstr(version, "OpenCL 1.0") == version || strstr(version, "OpenCL 1.1") == version;
}

static const char *ask_platform(inquiry *device, cl_platform_info question,
                                char kept[CLN_NAME_SIZE])
{
    cl_platform_id platform = NULL;
    char raw[4 * CLN_NAME_SIZE] = "";
    ASK(device, CL_DEVICE_PLATFORM, platform);
    if (!platform || clGetPlatformInfo(platform, question, sizeof raw - 1, raw, NULL) != CL_SUCCESS)
        device->failed = true;
    return keep_text(raw, kept);
}

static void read_names(inquiry *device, cln_properties *properties)
{
    clinear_device_info *info = &properties->info;
    info->name = ask_text(device, CL_DEVICE_NAME, properties->name);
    info->vendor = ask_text(device, CL_DEVICE_VENDOR, properties->vendor);
    info->driver = ask_text(device, CL_DRIVER_VERSION, properties->driver);
    info->version = ask_text(device, CL_DEVICE_VERSION, properties->version);
    info->platform = ask_platform(device, CL_PLATFORM_NAME, properties->platform);

    char platform_version[CLN_NAME_SIZE];
    properties->has_opencl_1_2 =
        !is_before_1_2(info->version) &&
        !is_before_1_2(ask_platform(device, CL_PLATFORM_VERSION, platform_version));
}

static void read_limits(inquiry *device, cln_properties *properties)
{
    clinear_device_info *info = &properties->info;
    size_t group_size = 0, sides[16] = {0};
    cl_uint f64_width = 0;
    cl_device_fp_config f32_abilities = 0;
    ASK(device, CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units);
    ASK(device, CL_DEVICE_GLOBAL_MEM_SIZE, info->memory_bytes);
    ASK(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_allocation_bytes);
    ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, info->local_memory_bytes);
    ASK(device, CL_DEVICE_LOCAL_MEM_TYPE, properties->local_memory_type);
    ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group_size);
    ASK(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides);
    ASK(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, properties->vector_width);
    ASK(device, CL_DEVICE_SINGLE_FP_CONFIG, f32_abilities);
    ASK(device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, f64_width);
    if (properties->has_opencl_1_2)
        clGetDeviceInfo(info->id, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, sizeof properties->image_cells,
                        &properties->image_cells, NULL);
    info->max_group_size = cln_min(group_size, sides[0]);
    info->has_f64 = f64_width > 0;
    properties->rounds_exactly =
        f32_abilities & CL_FP_ROUND_TO_NEAREST && !properties->quirks.excess_precision;
}

static void read_kind(inquiry *device, clinear_device_info *info)
{
    cl_device_type type = 0;
    cl_bool unified = CL_FALSE;
    ASK(device, CL_DEVICE_TYPE, type);
    ASK(device, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    info->unified_memory = unified != CL_FALSE;
    if (type & CL_DEVICE_TYPE_CPU)
        info->kind = CLINEAR_DEVICE_CPU;
    else if (type & CL_DEVICE_TYPE_GPU)
        info->kind = unified ? CLINEAR_DEVICE_INTEGRATED_GPU : CLINEAR_DEVICE_DISCRETE_GPU;
}

/* By the card's compute capability. */
static unsigned ptx_abilities(cl_device_id id)
{
    enum { MAJOR = 0x4000, MINOR, FIRST_WITH_DOT = 61, FIRST_WITH_TILES = 80 };
    cl_uint major = 0, minor = 0;
    clGetDeviceInfo(id, MAJOR, sizeof major, &major, NULL);
    clGetDeviceInfo(id, MINOR, sizeof minor, &minor, NULL);
    cl_uint capability = 10 * major + minor;
    return CLN_TAKES_PTX | (capability >= FIRST_WITH_DOT ? CLN_HAS_PTX_DOT : 0U) |
           (capability >= FIRST_WITH_TILES ? CLN_HAS_PTX_TILES : 0U);
}

/* OpenCL 2.1 took them in, so a later driver need name no extension. */
static bool has_sub_groups(cl_device_id id, const char *extensions)
{
    enum { MAX_NUM_SUB_GROUPS = 0x105C };
    cl_uint most = 0;
    clGetDeviceInfo(id, MAX_NUM_SUB_GROUPS, sizeof most, &most, NULL);
    return most > 0 || strstr(extensions, "cl_khr_subgroups") ||
           strstr(extensions, "cl_intel_subgroups");
}

static unsigned abilities_of(const cln_properties *properties)
{
    cln_family family = properties->quirks.family;
    if (properties->info.kind == CLINEAR_DEVICE_CPU)
        return family == CLN_POCL && properties->vector_width >= 8 ? CLN_TAKES_X86_BUILTINS : 0;
    char list[1 << 14] = "";
    clGetDeviceInfo(properties->info.id, CL_DEVICE_EXTENSIONS, sizeof list - 1, list, NULL);
    return CLN_IS_GPU | (family == CLN_NVIDIA ? ptx_abilities(properties->info.id) : 0U) |
           (family == CLN_AMD ? CLN_TAKES_AMD_BUILTINS : 0U) |
           (family == CLN_ADRENO && properties->image_cells ? CLN_GAINS_BY_IMAGES : 0U) |
           (strstr(list, "cl_khr_integer_dot_product") ? CLN_HAS_KHRONOS_DOT : 0U) |
           (has_sub_groups(properties->info.id, list) ? CLN_HAS_SUB_GROUPS : 0U) |
           (strstr(list, "cl_khr_fp16") ? CLN_HAS_FP16 : 0U) |
           (strstr(list, "cl_arm_integer_dot_product_int8") ? CLN_HAS_ARM_DOT : 0U) |
           (strstr(list, "cl_qcom_dot_product8") ? CLN_HAS_QUALCOMM_DOT : 0U);
}

static const char *why_unusable(inquiry *device, const clinear_device_info *info)
{
    cl_bool available = CL_FALSE, compiles = CL_FALSE, little_endian = CL_FALSE;
    size_t argument_bytes = 0;
    ASK(device, CL_DEVICE_MAX_PARAMETER_SIZE, argument_bytes);
    ASK(device, CL_DEVICE_AVAILABLE, available);
    ASK(device, CL_DEVICE_COMPILER_AVAILABLE, compiles);
    ASK(device, CL_DEVICE_ENDIAN_LITTLE, little_endian);
    if (device->failed || info->compute_units == 0 || info->max_group_size == 0)
        return "its driver does not report its limits";
    if (!available)
        return "its driver says that it is not available";
    if (!compiles)
        return "its driver has no compiler";
    if (argument_bytes < CLN_ARGUMENT_BYTES)
        return "its kernels take less than 1,024 bytes of arguments";
    return little_endian ? NULL : "it is big-endian";
}

void cln_properties_read(cl_device_id id, cln_properties *properties)
{
    inquiry device = {.id = id};
    *properties = (cln_properties){.info.id = id};
    read_names(&device, properties);
    properties->quirks = cln_quirks_of(&properties->info);
    read_limits(&device, properties);
    read_kind(&device, &properties->info);
    properties->abilities = abilities_of(properties);
    properties->info.unusable = why_unusable(&device, &properties->info);
}

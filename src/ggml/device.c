#include "ggml/device.h"

#include "ggml/report.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MIB = 1 << 20,
    MAX_STAGE_BYTES = 64 * MIB, /* 512 rows of a 70B model's widest layer */
    STAGE_SHARE = 32,           /* a stage takes at most 1/32 of our memory */
    SPARED_SHARE = 8 /* OpenCL cannot tell what the driver and the display hold: leave them 1/8 */
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool is_gpu(const clinear_device_info *info)
{
    return info->kind == CLINEAR_DEVICE_DISCRETE_GPU || info->kind == CLINEAR_DEVICE_INTEGRATED_GPU;
}

/* Unless it is asked for, OpenCL on the CPU is passed over: ggml's own code is faster there. */
static bool choose(size_t *index)
{
    clinear_error error;
    clinear_devices *devices;
    clinear_status status = clinear_devices_list(&devices, &error);
    if (status == CLINEAR_OK)
        status = clinear_devices_choose(devices, NULL, index, &error);
    bool found_gpu = status == CLINEAR_OK && is_gpu(clinear_devices_at(devices, *index));
    clinear_devices_free(devices);

    if (setting("CLINEAR_DEVICE"))
        return plugin_library_ok(status, &error);
    if (!found_gpu)
        PLUGIN_LOG(WARN, "standing aside, since %s",
                   status == CLINEAR_OK
                       ? "OpenCL offers no GPU: CLINEAR_DEVICE picks another device"
                       : error.message);
    return found_gpu;
}

/* 0 if there is no cap. */
static bool read_cap(uint64_t *bytes)
{
    const char *text = setting("CLINEAR_MEMORY_MIB");
    *bytes = 0;
    if (!text)
        return true;
    char *end;
    long long mib = strtoll(text, &end, 10);
    if (*end || mib < 1 || mib > INT32_MAX)
        return PLUGIN_FAIL("CLINEAR_MEMORY_MIB must be a positive number of MiB, such as 1500");
    *bytes = (uint64_t)mib * MIB;
    return true;
}

static void share_memory(plugin_device *device, uint64_t cap)
{
    uint64_t whole = MIN(device->info->memory_bytes, SIZE_MAX / 2);
    size_t ours = cap ? MIN(cap, whole) : whole - whole / SPARED_SHARE;
    device->largest_buffer = MIN(device->info->max_allocation_bytes, whole);
    device->stage_bytes = MIN(MIN(ours / STAGE_SHARE, MAX_STAGE_BYTES), device->largest_buffer);
    device->budget =
        (plugin_budget){.lock = PTHREAD_MUTEX_INITIALIZER, .limit = ours - 2 * device->stage_bytes};
}

static void forward_log(void *data, clinear_log_level level, const char *line)
{
    (void)data;
    if (level == CLINEAR_LOG_WARNING)
        PLUGIN_LOG(WARN, "%s", line);
    else
        PLUGIN_LOG(DEBUG, "%s", line);
}

bool plugin_device_open(plugin_device *device)
{
    size_t index = 0;
    uint64_t cap;
    clinear_error error;
    const clinear_options options = {.size = sizeof options, .log = forward_log};
    if (!read_cap(&cap) || !choose(&index) ||
        !plugin_library_ok(clinear_open(&options, &device->context, &error), &error))
        return false;

    device->info = clinear_context_device(device->context);
    snprintf(device->name, sizeof device->name, "CLINEAR%zu", index);
    snprintf(device->pinned_name, sizeof device->pinned_name, "CLINEAR%zu_Host", index);
    share_memory(device, cap);
    PLUGIN_LOG(INFO, "%s is %s, with room for %zu MiB of weights", device->name, device->info->name,
               device->budget.limit / MIB);
    return true;
}

bool plugin_device_allocate(const plugin_device *device, cl_mem_flags flags, size_t bytes,
                            cl_mem *buffer)
{
    cl_int code;
    *buffer = clCreateBuffer(clinear_context_cl(device->context), flags, bytes, NULL, &code);
    return plugin_driver_ok(code, "allocate a buffer");
}

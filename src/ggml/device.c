#include "ggml/device.h"

#include "ggml/choice.h"
#include "ggml/settings.h"
#include "op/probes.h"

#include <stdio.h>
#include <string.h>

enum {
    SLACK_SHARE = 32,
    SCRATCH_SHARE = 32,
    MOST_SCRATCH_BYTES = 32 * PLUGIN_MIB,
    MOST_PACKING_BYTES = 32 * PLUGIN_MIB
};

#define MOST_PART_BYTES ((size_t)1 << 31) /* kernels count a tensor's bytes in 32 bits */

static bool ask(const plugin_device *device, cl_device_info question, void *answer, size_t size)
{
    return clGetDeviceInfo(device->info->id, question, size, answer, NULL) == CL_SUCCESS;
}

/* llama.cpp knows by this that two backends have one card. Each vendor has its own question. */
static void find_bus_id(plugin_device *device)
{
    enum { KHRONOS = 0x410F, NVIDIA_BUS = 0x4008, NVIDIA_SLOT, NVIDIA_DOMAIN, AMD = 0x4037 };
    enum { AMD_PCIE = 1, FUNCTIONS = 8 };
    struct {
        cl_uint domain, bus, slot, function;
    } pci = {0};
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, slot, function;
    } amd;
    if (ask(device, KHRONOS, &pci, sizeof pci)) {
    } else if (ask(device, NVIDIA_BUS, &pci.bus, sizeof pci.bus) &&
               ask(device, NVIDIA_SLOT, &pci.slot, sizeof pci.slot)) {
        ask(device, NVIDIA_DOMAIN, &pci.domain, sizeof pci.domain);
        pci.function = pci.slot % FUNCTIONS;
        pci.slot /= FUNCTIONS;
    } else if (ask(device, AMD, &amd, sizeof amd) && amd.type == AMD_PCIE) {
        pci.bus = amd.bus, pci.slot = amd.slot, pci.function = amd.function;
    } else {
        return;
    }
    snprintf(device->bus_id, sizeof device->bus_id, "%04x:%02x:%02x.%x", pci.domain, pci.bus & 255,
             pci.slot & 31, pci.function & 7);
}

static size_t aligned_down(uint64_t bytes)
{
    return (size_t)(bytes - bytes % PLUGIN_ALIGNMENT);
}

static void share_memory(plugin_device *device, uint64_t cap)
{
    uint64_t whole = MIN(device->info->memory_bytes, SIZE_MAX / 2);
    size_t ours = (size_t)plugin_budget(device->info, cap);
    size_t largest =
        aligned_down(MIN(MIN(device->info->max_allocation_bytes, whole), MOST_PART_BYTES));
    device->slack_bytes = aligned_down(largest / SLACK_SHARE);
    device->part_bytes = largest - device->slack_bytes;
    device->scratch_bytes =
        aligned_down(MIN(MIN(ours / SCRATCH_SHARE, MOST_SCRATCH_BYTES), device->part_bytes));
    device->budget_bytes = ours;
}

void plugin_device_describe(plugin_device *device, const clinear_device_info *info, size_t index,
                            uint64_t cap)
{
    device->info = info;
    device->profiles = plugin_is_on("CLINEAR_PROFILE");
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->transfer_lock, NULL);
    snprintf(device->selector, sizeof device->selector, "%zu", index);
    snprintf(device->name, sizeof device->name, PLUGIN_DEVICE_NAME, index);
    snprintf(device->pinned_name, sizeof device->pinned_name, PLUGIN_DEVICE_NAME "_Host", index);
    find_bus_id(device);
    share_memory(device, cap);
    PLUGIN_LOG(INFO, "%s is %s, with room for %zu MiB", device->name, info->name,
               device->budget_bytes / PLUGIN_MIB);
}

/* llama-cli shows no log by default, and whoever waits should learn why. */
static void forward_log(void *data, clinear_log_level level, const char *line)
{
    plugin_device *device = data;
    bool builds = strncmp(line, "building ", strlen("building ")) == 0;
    if (builds && !atomic_exchange(&device->has_built, true))
        PLUGIN_TELL(
            "building kernels for %s, which takes a while; later runs find them in the cache",
            device->info->name);
    if (level == CLINEAR_LOG_WARNING)
        PLUGIN_LOG(WARN, "%s", line);
    else if (builds)
        PLUGIN_LOG(INFO, "%s", line);
    else
        PLUGIN_LOG(DEBUG, "%s", line);
}

/* The probes of primitives are built while the weights load. */
static bool prepare(plugin_device *device, clinear_context *context)
{
    clinear_error error;
    if (plugin_is_exact(device) && cln_probe_rounding(context, &error) != CLINEAR_OK)
        return PLUGIN_TELL("%s", error.message), false;
    cl_int code = CL_SUCCESS;
    device->queue = device->profiles
                        ? clCreateCommandQueue(clinear_context_cl(context), device->info->id,
                                               CL_QUEUE_PROFILING_ENABLE, &code)
                        : clinear_context_queue(context);
    if (!plugin_driver_ok(code, "create a queue that profiles"))
        return false;
    if (device->home && asprintf(&context->programs.builder, "%s/" CLN_BUILDER, device->home) < 0)
        context->programs.builder = NULL;
    if (device->numerics == CLINEAR_ROUNDED)
        cln_begin_building_probes(context);
    return true;
}

static bool open_context(plugin_device *device)
{
    clinear_error error;
    clinear_context *context;
    const clinear_options options = {
        .size = sizeof options, .device = device->selector, .log = forward_log, .log_data = device};
    if (!plugin_library_ok(clinear_open(&options, &context, &error), &error))
        return false;
    if (prepare(device, context))
        device->context = context;
    else
        clinear_close(context);
    return device->context != NULL;
}

bool plugin_device_is_reachable(plugin_device *device)
{
    if (cln_driver_is_inherited() && !atomic_exchange(&device->damaged, true))
        PLUGIN_LOG(ERROR, CLN_INHERITED_DRIVER);
    return !cln_driver_is_inherited();
}

bool plugin_device_open(plugin_device *device)
{
    if (!plugin_device_is_reachable(device))
        return false;
    pthread_mutex_lock(&device->lock);
    bool open = device->context || open_context(device);
    pthread_mutex_unlock(&device->lock);
    return open;
}

/* A GPU's rounded prompts pack x. */
bool plugin_device_probe(plugin_device *device)
{
    clinear_error error;
    if (device->numerics == CLINEAR_ROUNDED &&
        !plugin_library_ok(cln_probed_branches(device->context, &device->branches, &error), &error))
        return false;
    const cln_branch *const *of = device->branches.of;
    bool is_cpu = device->context->profile.class & CLN_ANY_CPU;
    if (of[CLN_TILES] || (!is_cpu && (of[CLN_DOT] || of[CLN_FMA16]))) {
        device->packing_bytes = aligned_down(
            MIN(MIN(device->budget_bytes / SCRATCH_SHARE, MOST_PACKING_BYTES), device->part_bytes));
    }
    return true;
}

void plugin_device_check(plugin_device *device, cl_int code, const char *action)
{
    if (code != CL_SUCCESS && !atomic_exchange(&device->damaged, true))
        plugin_driver_ok(code, action);
}

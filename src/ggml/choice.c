#include "ggml/choice.h"

#include "base/error.h"
#include "base/host.h"
#include "base/sizes.h"
#include "base/text.h"
#include "ggml/settings.h"
#include "kernels/numerics.h"

#include <stdio.h>
#include <string.h>

static void add(plugin_choice *choice, size_t index)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->indices[i] == index)
            return;
    if (choice->count < PLUGIN_MOST_DEVICES)
        choice->indices[choice->count++] = index;
}

/* Unless it is asked for, OpenCL on the CPU is passed over: ggml's own code is faster there. */
static void add_gpus(plugin_choice *choice)
{
    const clinear_device_info *info;
    for (size_t i = 0; (info = clinear_devices_at(choice->all, i)); i++)
        if (!info->unusable && (info->kind == CLINEAR_DEVICE_DISCRETE_GPU ||
                                info->kind == CLINEAR_DEVICE_INTEGRATED_GPU))
            add(choice, i);
}

/* A device's name may hold a comma, so the whole is tried first. */
static clinear_status add_named(plugin_choice *choice, const char *names, clinear_error *error)
{
    size_t index;
    clinear_status status = clinear_devices_choose(choice->all, names, &index, error);
    if (status == CLINEAR_OK)
        add(choice, index);
    const char *comma = strchr(names, ',');
    if (status == CLINEAR_OK || !comma || comma == names || !comma[1])
        return status;
    char first[128];
    snprintf(first, sizeof first, "%.*s", (int)(comma - names), names);
    status = add_named(choice, first, error);
    return status == CLINEAR_OK ? add_named(choice, comma + 1 + strspn(comma + 1, " "), error)
                                : status;
}

clinear_status plugin_choose_devices(const char *names, plugin_choice *choice, clinear_error *error)
{
    *choice = (plugin_choice){0};
    clinear_status status = clinear_devices_list(&choice->all, error);
    if (status == CLINEAR_OK && names)
        status = add_named(choice, names, error);
    else if (status == CLINEAR_OK)
        add_gpus(choice);
    if (status == CLINEAR_OK && choice->count == 0) {
        status = CLINEAR_NO_DEVICE;
        *error =
            (clinear_error){status, "OpenCL offers no GPU: install its driver, or try the CPU with "
                                    "'clinear run --device cpu' or CLINEAR_DEVICE=cpu"};
    }
    if (status != CLINEAR_OK) {
        clinear_devices_free(choice->all);
        *choice = (plugin_choice){0};
    }
    return status;
}

clinear_status plugin_read_memory_cap(uint64_t *bytes, clinear_error *error)
{
    const char *text = plugin_setting("CLINEAR_MEMORY_MIB");
    *bytes = 0;
    if (!text)
        return CLINEAR_OK;
    char *end;
    long long mib = strtoll(text, &end, 10);
    if (*end || mib < 1 || mib > INT32_MAX)
        return CLN_INVALID(error,
                           "CLINEAR_MEMORY_MIB must be a positive number of MiB, such as 1500");
    *bytes = (uint64_t)mib << 20;
    return CLINEAR_OK;
}

clinear_status plugin_read_numerics(clinear_numerics *numerics, clinear_error *error)
{
    const char *text = plugin_setting("CLINEAR_NUMERICS");
    if (!text || cln_same_name(text, "rounded"))
        *numerics = CLINEAR_ROUNDED;
    else if (cln_same_name(text, "fast"))
        *numerics = CLINEAR_FAST;
    else if (cln_same_name(text, "exact"))
        *numerics = CLN_INVARIANT;
    else
        return CLN_INVALID(error, "CLINEAR_NUMERICS must be rounded, fast or exact");
    return CLINEAR_OK;
}

/* llama.cpp fills what it is offered, and memory that is shared is also the system's. */
uint64_t plugin_budget(const clinear_device_info *info, uint64_t cap)
{
    enum { SPARED_SHARE = 8 }; /* OpenCL cannot tell what the driver and the display hold */
    uint64_t whole = cln_min(info->memory_bytes, SIZE_MAX / 2);
    return cap ? cln_min(cap, whole)
               : cln_min(whole - whole / SPARED_SHARE,
                         info->unified_memory ? cln_host_bytes() / 2 : whole);
}

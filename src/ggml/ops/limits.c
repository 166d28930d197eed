#include "ggml/ops/limits.h"

#include "device/quirks.h"

#include <string.h>
#include <sys/param.h>

enum {
    ROOMY_LANES = 256,
    ROOMY_LOCAL_BYTES = 48 << 10,
    USUAL_LANES = 64,
    LOCAL_BYTES_PER_LANE = 16, /* enough for every kernel but attention's */
    WORK_PER_UNIT = 1 << 26,
    MOST_TURNS_PER_MULTIPLICATION = 2
};

plugin_limits plugin_limits_of(const clinear_device_info *device)
{
    bool roomy = strstr(device->platform, "NVIDIA") && device->max_group_size >= ROOMY_LANES &&
                 device->local_memory_bytes >= ROOMY_LOCAL_BYTES;
    uint64_t most = MIN(device->max_group_size, device->local_memory_bytes / LOCAL_BYTES_PER_LANE);
    cln_quirks quirks = cln_quirks_of(device);
    uint32_t units = cln_compute_units(device, &quirks);
    return (plugin_limits){
        .lanes =
            plugin_lanes_for(roomy ? ROOMY_LANES : USUAL_LANES, (uint32_t)MIN(most, ROOMY_LANES)),
        .most_lanes = plugin_lanes_for(ROOMY_LANES, (uint32_t)MIN(most, ROOMY_LANES)),
        .local_bytes = (uint32_t)MIN(device->local_memory_bytes, ROOMY_LOCAL_BYTES),
        .compute_units = units,
        .work = (uint64_t)units * WORK_PER_UNIT * (roomy ? 16 : 1),
        .lane_work =
            quirks.loop_turns ? quirks.loop_turns / MOST_TURNS_PER_MULTIPLICATION : UINT32_MAX,
        .groups = cln_most_groups(&quirks),
        .roomy = roomy,
    };
}

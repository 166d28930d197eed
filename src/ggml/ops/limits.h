/* How large the kernels of a graph may be on a device. */
#ifndef PLUGIN_LIMITS_H
#define PLUGIN_LIMITS_H

#include <clinear.h>

#include <stdbool.h>

typedef struct {
    uint32_t lanes;      /* in a work-group: a power of two */
    uint32_t most_lanes; /* for a kernel that gains by more */
    uint32_t local_bytes;
    uint32_t compute_units;
    uint64_t work;      /* multiplications in one launch that no display's watchdog minds */
    uint64_t lane_work; /* those that one lane may do, where the driver cuts long loops short */
    uint32_t groups;    /* in one launch */
    bool roomy;         /* a lane has 255 registers */

    /* Known once the device is open. */
    const char *tiles; /* NULL, or the branch of the tile primitive that rounded numerics use */
} plugin_limits;

plugin_limits plugin_limits_of(const clinear_device_info *device);

static inline size_t plugin_div_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

/* The least power of two that is `count` or more, but no more than `most`. */
static inline uint32_t plugin_lanes_for(uint64_t count, uint32_t most)
{
    uint32_t lanes = 1;
    while (lanes < count && 2 * lanes <= most)
        lanes *= 2;
    return lanes;
}

#endif

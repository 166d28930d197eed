/* One OpenCL device, and all that ggml's backends and buffers on it share. */
#ifndef PLUGIN_DEVICE_H
#define PLUGIN_DEVICE_H

#include "ggml/report.h"
#include "kernels/numerics.h"
#include "kernels/primitives.h"

#include <ggml-backend-impl.h>

#include <pthread.h>
#include <stdatomic.h>

enum {
    PLUGIN_ALIGNMENT = 128, /* of every tensor */
    PLUGIN_STAGING_BYTES = 256 << 10
};

typedef struct {
    const clinear_device_info *info;
    const char *home;     /* NULL, or the folder of the plug-in, which has the builder */
    char selector[24];    /* the index that `clinear devices` shows */
    char name[32];        /* "CLINEAR" and that */
    char pinned_name[40]; /* of its host memory */
    char bus_id[24];      /* "" if the driver does not tell */
    struct ggml_backend_buffer_type buffer_type, pinned_type;

    size_t part_bytes, slack_bytes; /* see memory.h */
    size_t scratch_bytes;
    size_t packing_bytes; /* for the library; known once it is probed */
    clinear_numerics numerics;
    cln_branches branches; /* likewise; none unless the numerics are rounded */
    size_t budget_bytes;
    atomic_size_t allocated_bytes;
    atomic_bool damaged; /* the driver failed where ggml takes no status */
    atomic_bool has_built, has_fallen_back;

    pthread_mutex_t lock; /* for these */
    clinear_context *context;
    cl_command_queue queue;
    bool profiles;
    size_t backend_count;
    /* While there are backends. No graph leaves anything in either. The second may be read as an
     * image. */
    ggml_backend_buffer_t scratch, packing;
    struct plugin_graph *graphs; /* compiled, the last used first */

    pthread_mutex_t transfer_lock; /* for these; it may be taken under the other */
    cl_event unconfirmed;          /* of the last launch, until it is known to have run */
    size_t staged_bytes;
    char staging[PLUGIN_STAGING_BYTES]; /* small uploads wait here, so that the caller need not */
} plugin_device;

/* Costs no more than a few questions to the driver. A `cap` of 0 is none. */
void plugin_device_describe(plugin_device *device, const clinear_device_info *info, size_t index,
                            uint64_t cap);

/* Opens it unless it is open. Nothing closes a device: ggml gives no occasion. */
bool plugin_device_open(plugin_device *device);

/* Of an open device, while it has no backend. */
bool plugin_device_probe(plugin_device *device);

static inline bool plugin_is_exact(const plugin_device *device)
{
    return device->numerics == CLN_INVARIANT;
}

static inline size_t plugin_free_bytes(const plugin_device *device)
{
    size_t allocated = device->allocated_bytes;
    return device->budget_bytes - MIN(device->budget_bytes, allocated);
}

/* False in the child of a fork, which must not call the driver or take a lock. */
bool plugin_device_is_reachable(plugin_device *device);

/* For a call whose failure ggml cannot be told of: the next graph fails instead. */
void plugin_device_check(plugin_device *device, cl_int code, const char *action);

#endif

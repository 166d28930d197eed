/* The OpenCL device, and how its memory is shared out. */
#ifndef PLUGIN_DEVICE_H
#define PLUGIN_DEVICE_H

#include "ggml/budget.h"

#include <clinear.h>

#include <stdatomic.h>

enum { PLUGIN_ALIGNMENT = 256 }; /* of every tensor */

typedef struct {
    clinear_context *context;
    const clinear_device_info *info;
    char name[32];         /* "CLINEAR" and the index that `clinear devices` shows */
    char pinned_name[40];  /* of its host memory */
    size_t largest_buffer; /* bytes */
    size_t stage_bytes;    /* for x, and again for y */
    plugin_budget budget;
    atomic_bool damaged; /* a copy of weights failed, where ggml takes no status */
} plugin_device;

/* False if the plug-in should stand aside. Nothing closes the device: ggml gives no occasion. */
bool plugin_device_open(plugin_device *device);

bool plugin_device_allocate(const plugin_device *device, cl_mem_flags flags, size_t bytes,
                            cl_mem *buffer);

#endif

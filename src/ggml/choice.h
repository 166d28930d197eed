/* Which OpenCL devices the plug-in offers, and how much of their memory. The command compiles its
 * own copy. */
#ifndef PLUGIN_CHOICE_H
#define PLUGIN_CHOICE_H

#include <clinear.h>

enum { PLUGIN_MOST_DEVICES = 15 }; /* ggml's scheduler takes 16, and one is the CPU */

typedef struct {
    clinear_devices *all;
    size_t count, indices[PLUGIN_MOST_DEVICES];
} plugin_choice;

/* ggml knows a device by this and the index that `clinear devices` shows. */
#define PLUGIN_DEVICE_NAME "CLINEAR%zu"

/* Those in a list of `names`, or every GPU if that is NULL. Finding none is a failure. */
clinear_status plugin_choose_devices(const char *names, plugin_choice *choice,
                                     clinear_error *error);

/* The bytes that CLINEAR_MEMORY_MIB allows, or 0 if it is not set. */
clinear_status plugin_read_memory_cap(uint64_t *bytes, clinear_error *error);

/* What CLINEAR_NUMERICS asks for. */
clinear_status plugin_read_numerics(clinear_numerics *numerics, clinear_error *error);

/* A `cap` of 0 is none. */
uint64_t plugin_budget(const clinear_device_info *info, uint64_t cap);

#endif

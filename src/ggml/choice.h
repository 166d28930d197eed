/* Which OpenCL devices the plug-in offers. `clinear run` compiles its own copy. */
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

#endif

/* Which OpenCL devices the plug-in offers. */
#ifndef PLUGIN_CHOICE_H
#define PLUGIN_CHOICE_H

#include <clinear.h>

enum { PLUGIN_MOST_DEVICES = 15 }; /* ggml's scheduler takes 16, and one is the CPU */

typedef struct {
    clinear_devices *all;
    size_t count, indices[PLUGIN_MOST_DEVICES];
} plugin_choice;

/* Those that CLINEAR_DEVICE names, or else every GPU. With none, the log says why. */
plugin_choice plugin_choose_devices(void);

#endif

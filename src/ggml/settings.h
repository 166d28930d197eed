/* The environment variables, which are read once, as the plug-in loads. */
#ifndef PLUGIN_SETTINGS_H
#define PLUGIN_SETTINGS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NULL if the variable is unset or empty. */
static inline const char *plugin_setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static inline bool plugin_is_on(const char *name)
{
    const char *value = plugin_setting(name);
    return value && strcmp(value, "0") != 0;
}

/* The plug-in then has ggml load it, before the program starts. */
#define PLUGIN_PRELOADED "CLINEAR_PRELOADED"

/* A plug-in that cannot serve the program then ends it. */
#define PLUGIN_REQUIRED "CLINEAR_REQUIRED"

/* Reads CLINEAR_DISABLE, in which every name must be one that `exists`. */
bool plugin_read_disabled(bool (*exists)(const char *name));
bool plugin_is_disabled(const char *name);

#endif

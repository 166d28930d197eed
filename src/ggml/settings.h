/* The environment variables, which are read once, as the plug-in loads. */
#ifndef PLUGIN_SETTINGS_H
#define PLUGIN_SETTINGS_H

#include <clinear.h>

#include <stdbool.h>
#include <stdint.h>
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

/* A plug-in that cannot serve the program then ends it. */
#define PLUGIN_REQUIRED "CLINEAR_REQUIRED"

/* The bytes that CLINEAR_MEMORY_MIB allows, or 0 if it is not set. */
bool plugin_read_memory_cap(uint64_t *bytes);

/* What CLINEAR_NUMERICS asks for. */
bool plugin_read_numerics(clinear_numerics *numerics);

/* Reads CLINEAR_DISABLE, in which every name must be one that `exists`. */
bool plugin_read_disabled(bool (*exists)(const char *name));
bool plugin_is_disabled(const char *name);

#endif

/* The plug-in speaks through ggml's log. A function that fails says why there, and returns false.
 */
#ifndef PLUGIN_REPORT_H
#define PLUGIN_REPORT_H

#include "device/driver.h"

#include <ggml-impl.h>

#include <stdio.h>

enum { PLUGIN_MIB = 1 << 20 };

#define PLUGIN_LOG(level, ...) PLUGIN_LOG_LINE(GGML_LOG_LEVEL_##level, __VA_ARGS__, "\n")
#define PLUGIN_LOG_LINE(level, format, ...)                                                        \
    ggml_log_internal(level, "clinear: " format "%s", __VA_ARGS__)

/* An expression whose value is false. */
#define PLUGIN_FAIL(...) (PLUGIN_LOG(ERROR, __VA_ARGS__), false)

/* For what the user must see though the program mutes that log, as llama-bench does. */
#define PLUGIN_TELL(...) PLUGIN_TELL_LINE(__VA_ARGS__, "\n")
#define PLUGIN_TELL_LINE(format, ...) fprintf(stderr, "clinear: " format "%s", __VA_ARGS__)

static inline bool plugin_allocated(const void *memory)
{
    return memory || PLUGIN_FAIL("out of memory");
}

/* `action` completes "cannot ...". */
static inline bool plugin_driver_ok(cl_int code, const char *action)
{
    clinear_error error;
    return cln_driver(code, action, &error) == CLINEAR_OK || PLUGIN_FAIL("%s", error.message);
}

static inline bool plugin_library_ok(clinear_status status, const clinear_error *error)
{
    return status == CLINEAR_OK || PLUGIN_FAIL("%s", error->message);
}

#endif

#include "ggml/settings.h"

#include "ggml/report.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static char *disabled; /* names, each with its NUL, and then an empty one */

bool plugin_read_memory_cap(uint64_t *bytes)
{
    const char *text = plugin_setting("CLINEAR_MEMORY_MIB");
    *bytes = 0;
    if (!text)
        return true;
    char *end;
    long long mib = strtoll(text, &end, 10);
    if (*end || mib < 1 || mib > INT32_MAX)
        return PLUGIN_FAIL("CLINEAR_MEMORY_MIB must be a positive number of MiB, such as 1500");
    *bytes = (uint64_t)mib * PLUGIN_MIB;
    return true;
}

bool plugin_read_numerics(clinear_numerics *numerics)
{
    const char *text = plugin_setting("CLINEAR_NUMERICS");
    *numerics = text && strcasecmp(text, "fast") == 0 ? CLINEAR_FAST : CLINEAR_ROUNDED;
    return !text || *numerics == CLINEAR_FAST || strcasecmp(text, "rounded") == 0 ||
           PLUGIN_FAIL("CLINEAR_NUMERICS must be rounded or fast");
}

bool plugin_read_disabled(bool (*exists)(const char *name))
{
    const char *text = plugin_setting("CLINEAR_DISABLE"), *separators = ", ";
    if (!text)
        return true;
    char *name = disabled = calloc(strlen(text) + 2, 1);
    if (!plugin_allocated(name))
        return false;
    for (size_t length; *(text += strspn(text, separators)); text += length, name += length + 1) {
        length = strcspn(text, separators);
        if (!exists(memcpy(name, text, length)))
            return PLUGIN_FAIL("CLINEAR_DISABLE has \"%s\", which is no operation and no fusion: "
                               "try \"fusion,ROPE\"",
                               name);
    }
    return true;
}

bool plugin_is_disabled(const char *name)
{
    for (const char *at = disabled; at && *at; at += strlen(at) + 1)
        if (strcasecmp(at, name) == 0)
            return true;
    return false;
}

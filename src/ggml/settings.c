#include "ggml/settings.h"

#include "base/text.h"
#include "ggml/report.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DISABLED = 256 };

static const char *disabled[MOST_DISABLED];
static size_t disabled_count;

bool plugin_read_memory_cap(uint64_t *bytes)
{
    const char *text = plugin_setting("CLINEAR_MEMORY_MIB");
    *bytes = 0;
    if (!text)
        return true;
    char *end;
    long long mib = strtoll(text, &end, 10);
    if (*end || mib < 1 || mib > INT32_MAX)
        return PLUGIN_TELL("CLINEAR_MEMORY_MIB must be a positive number of MiB, such as 1500"),
               false;
    *bytes = (uint64_t)mib * PLUGIN_MIB;
    return true;
}

bool plugin_read_numerics(clinear_numerics *numerics)
{
    const char *text = plugin_setting("CLINEAR_NUMERICS");
    *numerics = text && cln_same_name(text, "fast") ? CLINEAR_FAST : CLINEAR_ROUNDED;
    return !text || *numerics == CLINEAR_FAST || cln_same_name(text, "rounded") ||
           (PLUGIN_TELL("CLINEAR_NUMERICS must be rounded or fast"), false);
}

bool plugin_read_disabled(bool (*exists)(const char *name))
{
    static char *names;
    const char *text = plugin_setting("CLINEAR_DISABLE");
    if (!text)
        return true;
    if (!plugin_allocated(names = strdup(text)))
        return false;
    for (char *rest, *name = strtok_r(names, ", ", &rest); name;
         name = strtok_r(NULL, ", ", &rest)) {
        if (!exists(name))
            return PLUGIN_TELL("CLINEAR_DISABLE has \"%s\", which is no operation and no fusion: "
                               "try \"fusion,ROPE\"",
                               name),
                   false;
        if (!plugin_is_disabled(name)) /* there are fewer names than the list has room for */
            disabled[disabled_count++] = name;
    }
    return true;
}

bool plugin_is_disabled(const char *name)
{
    for (size_t i = 0; i < disabled_count; i++)
        if (cln_same_name(disabled[i], name))
            return true;
    return false;
}

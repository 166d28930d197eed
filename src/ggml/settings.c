#include "ggml/settings.h"

#include "base/text.h"
#include "ggml/report.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DISABLED = 256 };

static const char *disabled[MOST_DISABLED];
static size_t disabled_count;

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

#include "cli/home.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool holds(const char *folder, const char *below, const char *name, char path[PATH_MAX])
{
    char joined[2 * PATH_MAX];
    snprintf(joined, sizeof joined, "%s%s/%s", folder, below, name);
    return realpath(joined, path) != NULL;
}

/* In a build folder, libtool may keep the command in .libs. An installed tree may have moved. */
bool cli_find_at_home(const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    if (realpath("/proc/self/exe", folder)) {
        *strrchr(folder, '/') = '\0';
        const char *last = strrchr(folder, '/');
        if (last && strcmp(last, "/.libs") == 0)
            return holds(folder, "/..", name, path);
        if (holds(folder, "", name, path) || holds(folder, "/../lib/clinear", name, path))
            return true;
    }
    return holds(PLUGIN_FOLDER, "", name, path);
}

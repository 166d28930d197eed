#include "ggml/builds.h"

#include "ggml/settings.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

static bool is_build(const char *name)
{
    const char *ending = strrchr(name, '.');
    return strstr(name, PLUGIN_NAME) == name && ending && strcmp(ending, ".so") == 0;
}

static bool find_under(const char *home, const char *below, bool (*takes)(const char *, void *),
                       void *data)
{
    char path[PATH_MAX];
    int length = home ? snprintf(path, sizeof path, "%s%s/" PLUGIN_BUILDS "/", home, below) : 0;
    DIR *folder = length > 0 && length < PATH_MAX ? opendir(path) : NULL;
    bool is_taken = false;
    for (const struct dirent *file; folder && !is_taken && (file = readdir(folder));) {
        snprintf(path + length, sizeof path - (size_t)length, "%s", file->d_name);
        is_taken = is_build(file->d_name) && takes(path, data);
    }
    if (folder)
        closedir(folder);
    return is_taken;
}

bool plugin_find_build(const char *home, bool (*takes)(const char *path, void *data), void *data)
{
    const char *own = plugin_setting("XDG_DATA_HOME");
    return find_under(home, "", takes, data) ||
           find_under(own ? own : plugin_setting("HOME"),
                      own ? "/clinear" : "/.local/share/clinear", takes, data);
}

/* The plug-ins that `clinear setup` has built. Each hands a ggml that it does not suit to the
 * others. The command compiles its own copy. */
#ifndef PLUGIN_BUILDS_H
#define PLUGIN_BUILDS_H

#include <stdbool.h>

#define PLUGIN_NAME "ggml-clinear"
#define PLUGIN_BUILDS "builds-" PACKAGE_VERSION

/* Goes through those under `home`, unless that is NULL, and then the user's, until it `takes` one.
 */
bool plugin_find_build(const char *home, bool (*takes)(const char *path, void *data), void *data);

#endif

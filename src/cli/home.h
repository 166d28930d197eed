/* The folder of the plug-in and its kit: the one that clinear was built in, or LIBDIR/clinear. */
#ifndef CLI_HOME_H
#define CLI_HOME_H

#include <limits.h>
#include <stdbool.h>

/* Whether it has a file or a folder of that name, and its real path. */
bool cli_find_at_home(const char *name, char path[PATH_MAX]);

#endif

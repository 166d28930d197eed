/* The plug-in's two exported functions, and whether the ggml that calls them suits it. */
#include "ggml/host/imports.h"
#include "ggml/registry.h"
#include "ggml/settings.h"

#include <clinear.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* "0.12.0-dirty" gives 12000. */
static unsigned long number_of(const char *release)
{
    unsigned short parts[3] = {0};
    sscanf(release, "%hu.%hu.%hu", &parts[0], &parts[1], &parts[2]);
    return (parts[0] * 1000UL + parts[1]) * 1000 + parts[2];
}

/* Some commits that call themselves 0.9.11 already have the structs of 0.10.0, and this function.
 */
static bool is_late(void *ggml, const char *release)
{
    return number_of(release) == number_of("0.9.11") && dlsym(ggml, "ggml_backend_tensor_set_2d");
}

/* ggml's structs have changed under one API version, so only the release itself can be trusted.
 * These messages go to stderr, since the log of a ggml that does not suit cannot be. */
static bool suits(void *ggml)
{
    const char *missing = plugin_import(ggml);
    if (!dlsym(ggml, "ggml_version")) {
        fputs("clinear: this program's ggml is very old, or is linked in statically: build the "
              "program with -DBUILD_SHARED_LIBS=ON\n",
              stderr);
        return false;
    }
    const char *release = ggml_version();
    if (is_late(ggml, release))
        fputs("clinear: this program's ggml lies between the releases 0.9.11 and 0.10.0: update "
              "the program\n",
              stderr);
    else if (number_of(release) < number_of(PLUGIN_FIRST_GGML) ||
             number_of(release) > number_of(PLUGIN_LAST_GGML))
        fprintf(stderr,
                "clinear: this plug-in is for ggml %s, but the program has %s: build it again, "
                "with './quickstart llama PROGRAM'\n",
                strcmp(PLUGIN_FIRST_GGML, PLUGIN_LAST_GGML) != 0 ? PLUGIN_FIRST_GGML
                    " to " PLUGIN_LAST_GGML
                                                                 : PLUGIN_LAST_GGML,
                release);
    else if (missing)
        fprintf(stderr, "clinear: this program's ggml %s lacks %s: update clinear\n", release,
                missing);
    else
        return true;
    return false;
}

/* A program may have loaded ggml privately, as Python does. The caller's library still finds it. */
static void *library_of(const void *caller)
{
    Dl_info found;
    void *library =
        dladdr(caller, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library && dlsym(library, "ggml_version") ? library : RTLD_DEFAULT;
}

/* A process has one set of devices, so the first ggml to ask is the one that is served. */
static ggml_backend_reg_t registry_for(const void *caller)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *served; /* its ggml_version */
    static bool has_asked;
    void *ggml = library_of(caller), *asking = dlsym(ggml, "ggml_version");
    pthread_mutex_lock(&lock);
    if (!has_asked && suits(ggml))
        served = asking;
    has_asked = true;
    bool serves = served && served == asking;
    if (served && !serves)
        fputs("clinear: the plug-in already serves another copy of ggml in this process\n", stderr);
    pthread_mutex_unlock(&lock);
    if (served && !serves)
        return NULL;

    /* ggml would carry on with the CPU, and a benchmark would time that in silence. */
    ggml_backend_reg_t registry = serves ? plugin_registry() : NULL;
    if (!registry && plugin_is_on(PLUGIN_REQUIRED))
        exit(EXIT_FAILURE);
    return registry;
}

CLINEAR_API ggml_backend_reg_t ggml_backend_init(void)
{
    return registry_for(__builtin_return_address(0));
}

/* ggml asks this first, and on 0 carries on without us. */
CLINEAR_API int ggml_backend_score(void)
{
    return registry_for(__builtin_return_address(0)) != NULL;
}

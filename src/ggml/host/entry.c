/* The plug-in's exported functions, and which build of it suits the ggml that calls them. */
#include "ggml/builds.h"
#include "ggml/host/imports.h"
#include "ggml/host/layout.h"
#include "ggml/registry.h"
#include "ggml/settings.h"

#include <clinear.h>

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What one build asks of another. */
typedef struct {
    void *ggml; /* a handle for dlsym */
    ggml_backend_reg_t registry;
    char objection[128];
    char home[PATH_MAX]; /* the folder of the build that asks */
} request;

/* Ollama's own has no number. */
static const char *their_release(void)
{
    return ggml_version() ? ggml_version() : "0.0.0";
}

/* "0.12.0-dirty" gives 12000. */
static unsigned long number_of(const char *release)
{
    unsigned short parts[3] = {0};
    sscanf(release, "%hu.%hu.%hu", &parts[0], &parts[1], &parts[2]);
    return (parts[0] * 1000UL + parts[1]) * 1000 + parts[2];
}

/* ggml's structs have changed under one API version. */
CLINEAR_API bool clinear_plugin_serve(request *asked)
{
    const char *missing = plugin_import(asked->ggml), *changed;
    unsigned long release = number_of(their_release());
    if (release < number_of(PLUGIN_FIRST_GGML) || release > number_of(PLUGIN_LAST_GGML))
        return false;
    if (missing)
        snprintf(asked->objection, sizeof asked->objection, ", which lacks %s", missing);
    else if ((changed = plugin_changed_struct()))
        snprintf(asked->objection, sizeof asked->objection, ", whose %s is changed", changed);
    else
        return asked->registry = plugin_registry(asked->home), true;
    return false;
}

static bool serves(const char *path, void *asked)
{
    void *build = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    bool (*serve)(request *) = NULL;
    if (build)
        *(void **)&serve = dlsym(build, "clinear_plugin_serve");
    return serve && serve(asked);
}

static void find_file_of(const void *address, char path[PATH_MAX])
{
    Dl_info found;
    if (!dladdr(address, &found) || !realpath(found.dli_fname, path))
        snprintf(path, PATH_MAX, "PROGRAM");
}

/* These messages go to stderr, since the log of a ggml that does not suit cannot be trusted. A
 * folder in which clinear was built has the command too. */
static void tell_how_to_mend(const request *asked)
{
    char library[PATH_MAX], command[PATH_MAX + sizeof "/clinear"];
    find_file_of(dlsym(asked->ggml, "ggml_version"), library);
    snprintf(command, sizeof command, "%s/clinear", asked->home);
    fprintf(stderr,
            "clinear: no plug-in is built for this program's ggml %s%s. To build one, run:\n"
            "  '%s' setup '%s'\n",
            their_release(), asked->objection, access(command, X_OK) == 0 ? command : "clinear",
            library);
}

static void find_build(request *asked)
{
    if (!dlsym(asked->ggml, "ggml_version")) {
        fputs("clinear: this program's ggml is very old, or is linked in statically: build it with "
              "-DBUILD_SHARED_LIBS=ON\n",
              stderr);
        return;
    }
    char path[PATH_MAX];
    find_file_of(find_build, path);
    snprintf(asked->home, sizeof asked->home, "%s", dirname(path));
    if (!clinear_plugin_serve(asked) && !plugin_find_build(asked->home, serves, asked))
        tell_how_to_mend(asked);
}

/* A program may have loaded ggml privately, as Python does. The caller's library still finds it.
 * Ollama's has one built in, and a copy for its backends. */
static void *library_of(const void *caller)
{
    Dl_info found;
    void *library =
        dladdr(caller, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library && dlsym(library, "ggml_version"))
        return library;
    library = dlsym(RTLD_DEFAULT, "ggml_version")
                  ? NULL
                  : dlopen("libggml-base.so.0", RTLD_LAZY | RTLD_NOLOAD);
    return library ? library : RTLD_DEFAULT;
}

/* A process has one set of devices, so the first ggml to ask is the one that is served. */
static ggml_backend_reg_t registry_for(const void *caller)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static request first;
    static bool has_asked;
    void *ggml = library_of(caller);
    pthread_mutex_lock(&lock);
    if (!has_asked)
        first.ggml = ggml, find_build(&first);
    has_asked = true;
    pthread_mutex_unlock(&lock);
    if (first.registry && dlsym(ggml, "ggml_version") != dlsym(first.ggml, "ggml_version")) {
        fputs("clinear: the plug-in already serves another copy of ggml in this process\n", stderr);
        return NULL;
    }

    /* ggml would carry on with the CPU, and a benchmark would time that in silence. */
    if (!first.registry && plugin_is_on(PLUGIN_REQUIRED))
        exit(EXIT_FAILURE);
    return first.registry;
}

static atomic_bool is_listed;

CLINEAR_API ggml_backend_reg_t ggml_backend_init(void)
{
    is_listed = true;
    return registry_for(__builtin_return_address(0));
}

/* ggml asks this first, and on 0 carries on without us. Before 0.10.0, it would list the devices
 * again each time that it is told to load. */
CLINEAR_API int ggml_backend_score(void)
{
    return registry_for(__builtin_return_address(0)) &&
           (number_of(their_release()) >= number_of("0.10.0") || !is_listed);
}

/* stable-diffusion.cpp looks for no backend once it has the CPU's, so `clinear run` preloads us. */
__attribute__((constructor)) static void load_unasked(void)
{
    if (!plugin_is_on(PLUGIN_PRELOADED))
        return;
    void (*load_all)(void);
    *(void **)&load_all = dlsym(RTLD_DEFAULT, "ggml_backend_load_all");
    setenv(PLUGIN_PRELOADED, "0", true);
    if (load_all)
        load_all();
    else
        registry_for(NULL); /* which says why not */
}

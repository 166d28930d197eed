/* Ollama before 0.30 keeps ggml's registry to itself. This is what the plug-in and its self-test
 * need of one, for that ggml alone. */
#include <ggml-backend-impl.h>

#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>

static ggml_backend_reg_t cpu;

/* 0 if the file is no backend, or none for this machine. */
static int score_of(void *library)
{
    ggml_backend_score_t score = NULL;
    if (library)
        *(void **)&score = dlsym(library, "ggml_backend_score");
    return score ? score() : 0;
}

ggml_backend_reg_t ggml_backend_load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    ggml_backend_init_t start = NULL;
    if (score_of(library) > 0)
        *(void **)&start = dlsym(library, "ggml_backend_init");
    return start ? start() : NULL;
}

/* The best of the CPU's backends there. */
void ggml_backend_load_all_from_path(const char *folder)
{
    char pattern[PATH_MAX];
    glob_t files;
    snprintf(pattern, sizeof pattern, "%s/libggml-cpu*.so", folder);
    if (glob(pattern, 0, NULL, &files) != 0)
        return;
    int best = 0;
    const char *chosen = NULL;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        int score = score_of(dlopen(files.gl_pathv[i], RTLD_NOW | RTLD_LOCAL));
        if (score > best)
            best = score, chosen = files.gl_pathv[i];
    }
    cpu = chosen ? ggml_backend_load(chosen) : NULL;
    globfree(&files);
}

/* They lie beside the library. */
void ggml_backend_load_all(void)
{
    void *base = dlopen("libggml-base.so.0", RTLD_LAZY | RTLD_NOLOAD);
    char path[PATH_MAX];
    Dl_info found;
    if (base && dladdr(dlsym(base, "ggml_version"), &found) &&
        snprintf(path, sizeof path, "%s", found.dli_fname) > 0)
        ggml_backend_load_all_from_path(dirname(path));
}

ggml_backend_dev_t ggml_backend_dev_by_type(enum ggml_backend_dev_type type)
{
    return cpu && type == GGML_BACKEND_DEVICE_TYPE_CPU ? cpu->iface.get_device(cpu, 0) : NULL;
}

ggml_backend_t ggml_backend_init_by_type(enum ggml_backend_dev_type type, const char *parameters)
{
    if (!cpu)
        ggml_backend_load_all();
    ggml_backend_dev_t device = ggml_backend_dev_by_type(type);
    return device ? device->iface.init_backend(device, parameters) : NULL;
}

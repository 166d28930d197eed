/* host LIBGGML
 *
 * Loads ggml privately, as Python's ctypes does, has it load $GGML_BACKEND_PATH, and prints the
 * names of its devices.
 *
 * Built with -DRELEASE='"..."' it is a ggml of that release, which has nothing to offer a plug-in.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef RELEASE

const char *ggml_version(void)
{
    return RELEASE;
}

void ggml_backend_load_all(void)
{
    void *plugin = dlopen(getenv("GGML_BACKEND_PATH"), RTLD_NOW);
    printf("score %d\n", ((int (*)(void))dlsym(plugin, "ggml_backend_score"))());
    exit(EXIT_SUCCESS);
}

#else

int main(int argc, char **argv)
{
    void *ggml = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!ggml)
        return EXIT_FAILURE;
    ((void (*)(void))dlsym(ggml, "ggml_backend_load_all"))();
    size_t (*count)(void) = dlsym(ggml, "ggml_backend_dev_count");
    void *(*device)(size_t) = dlsym(ggml, "ggml_backend_dev_get");
    const char *(*name)(void *) = dlsym(ggml, "ggml_backend_dev_name");
    for (size_t i = 0; i < count(); i++)
        puts(name(device(i)));
    return EXIT_SUCCESS;
}

#endif

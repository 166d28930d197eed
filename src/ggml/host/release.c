/* release LIBGGML-BASE: prints the release that it calls itself, or 0.0.0 for Ollama's own. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *ggml = dlopen(argv[argc - 1], RTLD_LAZY);
    const char *(*version)(void) = NULL;
    if (ggml)
        *(void **)&version = dlsym(ggml, "ggml_version");
    if (version)
        return puts(version() ? version() : "0.0.0") < 0;
    fprintf(stderr, "%s\n", ggml ? "Its ggml is too old to tell its release." : dlerror());
    return EXIT_FAILURE;
}

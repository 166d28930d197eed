/* Puts the target's seeds into $FUZZ_CORPUS before libFuzzer reads that folder. */
#include "fuzz/fuzz.h"

#include <limits.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *corpus = getenv("FUZZ_CORPUS");
    bool more = corpus != NULL;
    for (unsigned index = 0; more; index++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/seed-%u", corpus, index);
        FILE *file = fopen(path, "wb");
        REQUIRE(file);
        more = put_seed(file, index);
        fclose(file);
    }
    return 0;
}

/* Usage: clinear run print_hash MODEL TOKENS BATCH...
 * Prints a hash of the model's logits for each size of batch, to compare devices by. */
#include "ggml/logits.h"

#include <inttypes.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 4)
        return fputs("usage: print_hash MODEL TOKENS BATCH...\n", stderr), 2;
    ggml_backend_load_all();
    for (int i = 3; i < argc; i++) {
        uint64_t hash = hash_of_logits(argv[1], (feeding){(int)strtol(argv[2], NULL, 10),
                                                          .batch = (int)strtol(argv[i], NULL, 10)});
        if (!hash)
            return EXIT_FAILURE;
        printf("%016" PRIx64 " in batches of %s\n", hash, argv[i]);
    }
    return EXIT_SUCCESS;
}

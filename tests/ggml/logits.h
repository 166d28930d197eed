/* The bits of a model's logits for a fixed text, however that is fed to llama.cpp. */
#ifndef TESTS_LOGITS_H
#define TESTS_LOGITS_H

#include <llama.h>

typedef struct {
    int tokens, batch;
    enum ggml_type cache; /* F32 stands for F16 */
    int strangers;        /* other sequences, whose tokens come between ours in batches and cells */
    bool apart;           /* each has a cache of its own */

    /* For what must be refused. */
    int layers;
    bool no_flash, cache_on_host;
} feeding;

/* 0 if llama.cpp fails. */
uint64_t hash_of_logits(const char *path, feeding how);

#endif

/* Takes a model through a prompt and some single tokens, with llama.cpp, and keeps its logits. */
#ifndef TESTS_CONVERSATION_H
#define TESTS_CONVERSATION_H

#include <llama.h>

enum { SAMPLES_GREEDILY = 1, SAMPLES_AS_USUAL, SAMPLES_FROM_ALL };

/* Zero is the usual. */
typedef struct {
    int prompt_tokens, sequences;
    bool unified, no_flash, embeds;
    enum ggml_type key_type, value_type; /* F32 stands for F16 */
    bool adapted, shifts, restores;
    int sampling; /* in the graph; a row is then one token */

    /* Where things lie. The CPU's run ignores these. */
    int layers;               /* on the device */
    const char *kept_on_host; /* a pattern of tensors, as for -ot PATTERN=CPU */
    bool cache_on_host, no_mmap, splits_tensors;
    bool rounds; /* the plug-in has its default numerics */
} conversation;

typedef struct {
    float *values;
    size_t rows, width;
    size_t token_launches; /* of the last step */
    size_t late_builds;    /* after the first single token */
} transcript;

transcript converse(const conversation *script, const char *model, const char *adapter,
                    bool on_cpu);

#endif

/* A model's speed, as the user's own llama-bench measures it. */
#ifndef CLI_LLAMA_BENCH_H
#define CLI_LLAMA_BENCH_H

#include "cli/advise/fit.h"

/* Tokens a second, and how many were timed. */
typedef struct cli_speeds {
    double prompt, generating;
    uint64_t prompt_tokens, generated_tokens;
} cli_speeds;

typedef struct cli_llama_bench {
    const char *program, *model;
    double seconds; /* for each way */
    bool is_verbose;
} cli_llama_bench;

/* `device` is ggml's name for it, or NULL for the CPU. CLINEAR_FILE_ERROR if there is no such
 * program. */
clinear_status cli_run_llama_bench(const cli_llama_bench *bench, const char *device,
                                   const cli_fit *fit, cli_speeds *speeds, clinear_error *error);

#endif

/* A way of running a model, in the words of llama.cpp's programs. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "cli/advise/fit.h"

enum { CLI_MOST_WORDS = 40 };

/* It begins as zeros, and may not be copied. `list` ends in NULL. */
typedef struct cli_words {
    char *list[CLI_MOST_WORDS + 1];
    char numbers[CLI_MOST_WORDS][24];
    size_t count;
} cli_words;

/* The words must outlive the list. */
void cli_add_words(cli_words *words, const char *const *more);
#define CLI_ADD_WORDS(words, ...) cli_add_words(words, (const char *[]){__VA_ARGS__, NULL})
void cli_add_number(cli_words *words, const char *flag, uint64_t number);

/* llama-bench spells one flag otherwise. */
void cli_add_flags(cli_words *words, const cli_fit *fit, bool is_on_device, bool for_bench);

/* For the shell, on one line that is safe on a terminal. To be freed; NULL without memory. */
char *cli_join_words(const cli_words *words);

#endif

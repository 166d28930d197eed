#include "cli/advise/flags.h"

#include "base/host.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void cli_add_words(cli_words *words, const char *const *more)
{
    while (*more && words->count < CLI_MOST_WORDS)
        words->list[words->count++] = (char *)*more++;
}

void cli_add_number(cli_words *words, const char *flag, uint64_t number)
{
    char *text = words->numbers[words->count % CLI_MOST_WORDS];
    snprintf(text, sizeof *words->numbers, "%" PRIu64, number);
    CLI_ADD_WORDS(words, flag, text);
}

void cli_add_flags(cli_words *words, const cli_fit *fit, bool is_on_device, bool for_bench)
{
    if (is_on_device)
        cli_add_number(words, "-ngl", fit->layers);
    else
        CLI_ADD_WORDS(words, "-dev", "none");
    /* Without OpenMP, ggml's idle threads spin, and keep a driver's own from the cores. */
    if (is_on_device && fit->layers == CLI_ALL_LAYERS && !fit->leaves_experts)
        CLI_ADD_WORDS(words, "--poll", "0");
    if (fit->leaves_experts && for_bench)
        cli_add_number(words, "-ncmoe", CLI_ALL_LAYERS);
    else if (fit->leaves_experts)
        CLI_ADD_WORDS(words, "--cpu-moe");
    if (fit->shrinks_cache)
        CLI_ADD_WORDS(words, "-ctk", "q8_0", "-ctv", "q8_0");
}

#define BYTE_BY_PRINTF "'\"$(printf '\\%03o')\"'"

/* What a terminal must not get is left to printf to make. */
static char *write_word(char *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-.:@_" CLN_SLASHES;
    if (*word && !word[strspn(word, plain)])
        return stpcpy(out, word);
    *out++ = CLN_QUOTE;
    for (size_t length; *word; word += length ? length : 1) {
        length = cln_printable_length(word);
        out += *word == CLN_QUOTE ? sprintf(out, "'\\''")
               : length           ? sprintf(out, "%.*s", (int)length, word)
                                  : sprintf(out, BYTE_BY_PRINTF, (unsigned char)*word);
    }
    return out + sprintf(out, "%c", CLN_QUOTE);
}

char *cli_join_words(const cli_words *words)
{
    size_t size = 1;
    for (size_t i = 0; i < words->count; i++)
        size += (strlen(words->list[i]) + 1) * sizeof BYTE_BY_PRINTF;
    char *line = calloc(size, 1), *end = line;
    for (size_t i = 0; line && i < words->count; i++)
        end = write_word(stpcpy(end, i ? " " : ""), words->list[i]);
    return line;
}

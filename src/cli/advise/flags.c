#include "cli/advise/flags.h"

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
    if (fit->leaves_experts && for_bench)
        cli_add_number(words, "-ncmoe", CLI_ALL_LAYERS);
    else if (fit->leaves_experts)
        CLI_ADD_WORDS(words, "--cpu-moe");
    if (fit->shrinks_cache)
        CLI_ADD_WORDS(words, "-ctk", "q8_0", "-ctv", "q8_0");
}

/* What a terminal must not get is left to printf to make. */
static void write_word(FILE *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (size_t length; *word; word += length ? length : 1) {
        length = cln_printable_length(word);
        if (*word == '\'')
            fputs("'\\''", out);
        else if (length)
            fwrite(word, 1, length, out);
        else
            fprintf(out, "'\"$(printf '\\%03o')\"'", (unsigned char)*word);
    }
    fputc('\'', out);
}

char *cli_join_words(const cli_words *words)
{
    char *line = NULL;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    if (!out)
        return NULL;
    for (size_t i = 0; i < words->count; i++)
        fputs(i ? " " : "", out), write_word(out, words->list[i]);
    if (fclose(out) == 0)
        return line;
    free(line);
    return NULL;
}

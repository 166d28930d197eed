#include "cli/advise/llama_bench.h"

#include "cli/advise/flags.h"
#include "cli/model/workload.h"
#include "cli/process.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A shorter prompt would not use the device for weights that stay on the host. */
enum { SHORTEST_PROMPT = 32, FEWEST_GENERATED = 4, MOST_GENERATED = 64 };

static double number_after(const char *line, const char *key)
{
    const char *at = strstr(line, key);
    double number = at ? strtod(at + strlen(key), NULL) : 0;
    return isfinite(number) && number > 0 ? number : 0;
}

/* Of what else it says, the plug-in's last word tells most, and otherwise its own. */
static void read_lines(FILE *from, cli_speeds *speeds, cli_text *said)
{
    for (char line[4 * PATH_MAX]; fgets(line, sizeof line, from);) {
        double speed = number_after(line, "\"avg_ts\":");
        line[strcspn(line, "\r\n")] = '\0';
        if (speed > 0)
            *(number_after(line, "\"n_prompt\":") > 0 ? &speeds->prompt : &speeds->generating) =
                speed;
        else if (*line && (strstr(line, "clinear: ") || !strstr(said->text, "clinear: ")))
            snprintf(said->text, sizeof said->text, "%.1000s", line);
    }
}

/* It is never cut short: a build that is killed counts against its kernel. */
static clinear_status run(const cli_words *words, cli_speeds *speeds, clinear_error *error)
{
    intptr_t child;
    FILE *output;
    cli_text said = {"it says nothing"};
    CLI_TRY(cli_start(words->list, &child, &output, error));
    speeds->prompt = speeds->generating = 0;
    read_lines(output, speeds, &said);
    fclose(output);
    const char *death = cli_wait_for(child);
    if (!death && speeds->prompt > 0 && speeds->generating > 0)
        return CLINEAR_OK;
    return CLI_FAIL(error, "llama-bench has failed: %s", death && *death ? death : said.text);
}

static clinear_status measure(const cli_llama_bench *bench, const char *device, const cli_fit *fit,
                              cli_speeds *speeds, clinear_error *error)
{
    cli_words words = {0};
    CLI_ADD_WORDS(&words, bench->program, "-m", bench->model, "-o", "jsonl", "-r", "1", "-fa", "1");
    cli_add_number(&words, "-p", speeds->prompt_tokens);
    cli_add_number(&words, "-n", speeds->generated_tokens);
    if (device)
        CLI_ADD_WORDS(&words, "-dev", device);
    cli_add_flags(&words, fit, device, true);
    char *line = bench->is_verbose ? cli_join_words(&words) : NULL;
    if (line)
        cli_report("%s", line);
    free(line);
    return run(&words, speeds, error);
}

static uint64_t doubled_within(uint64_t count, double affordable, uint64_t most)
{
    while (count < most && (double)(2 * count) <= affordable)
        count *= 2;
    return count;
}

/* A short run tells how long the next may be. Its warm-up reads the whole prompt too. */
clinear_status cli_run_llama_bench(const cli_llama_bench *bench, const char *device,
                                   const cli_fit *fit, cli_speeds *speeds, clinear_error *error)
{
    if (strchr(bench->model, ','))
        return CLI_FAIL(error,
                        "llama-bench takes no path with a comma: rename the model, or link to it");
    *speeds = (cli_speeds){.prompt_tokens = SHORTEST_PROMPT, .generated_tokens = FEWEST_GENERATED};
    CLI_TRY(measure(bench, device, fit, speeds, error));
    double left = bench->seconds - 2 * SHORTEST_PROMPT / speeds->prompt -
                  FEWEST_GENERATED / speeds->generating;
    speeds->prompt_tokens =
        doubled_within(SHORTEST_PROMPT, speeds->prompt * left / 3, CLI_BATCH_TOKENS);
    if (speeds->prompt_tokens == SHORTEST_PROMPT)
        return CLINEAR_OK;
    speeds->generated_tokens =
        doubled_within(FEWEST_GENERATED, speeds->generating * left / 3, MOST_GENERATED);
    return measure(bench, device, fit, speeds, error);
}

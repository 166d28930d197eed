#include "cli/advise/advice.h"

#include "cli/advise/flags.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const struct {
    const char *json, *row, *advice;
} ways[CLI_WAYS] = {
    [CLI_ON_CPU] = {"cpu", "on the CPU", "Use the CPU alone"},
    [CLI_ON_DEVICE] = {"device", "on the device", "Use the device"},
    [CLI_PROMPTS_ON_DEVICE] = {"prompts", "prompts alone on the device",
                               "Use the device for prompts, and the CPU for generating"}};

/* `clinear run` takes all GPUs, and nothing else. */
static char *command_of(const cli_advice *advice)
{
    const cli_fit *fit = &advice->ways[advice->best].fit;
    bool is_on_device = advice->best != CLI_ON_CPU;
    cli_words words = {0};
    if (is_on_device)
        CLI_ADD_WORDS(&words, "clinear", "run");
    if (is_on_device && (clinear_devices_at(advice->devices, 1) ||
                         cli_device_of(advice)->kind == CLINEAR_DEVICE_CPU))
        cli_add_number(&words, "--device", advice->device);
    CLI_ADD_WORDS(&words, advice->chat, "-m", advice->model.path);
    cli_add_number(&words, "-c", fit->context);
    cli_add_flags(&words, fit, is_on_device, false);
    return cli_join_words(&words);
}

static bool fits_whole(const cli_advice *advice)
{
    const cli_fit *fit = &advice->ways[CLI_ON_DEVICE].fit;
    return fit->layers == CLI_ALL_LAYERS && !fit->leaves_experts && !fit->shrinks_cache &&
           fit->context == advice->context;
}

/* Above 1 where the device is faster. 0 if that is unknown. */
static double lead_of(const cli_advice *advice, bool at_prompts)
{
    const cli_way *cpu = &advice->ways[CLI_ON_CPU], *device = &advice->ways[CLI_ON_DEVICE];
    if (!cli_is_measured(cpu))
        return 0;
    return at_prompts
               ? fmax(device->speeds.prompt, advice->ways[CLI_PROMPTS_ON_DEVICE].speeds.prompt) /
                     cpu->speeds.prompt
               : device->speeds.generating / cpu->speeds.generating;
}

/* ---- As JSON --------------------------------------------------------------------------------- */

static void print_json_way(const cli_way *way, cli_way_id id)
{
    printf("\n  {\"way\": \"%s\", \"context\": %" PRIu64 ", \"layers_on_device\": %" PRIu64
           ", \"cache_type\": \"%s\"",
           ways[id].json, way->fit.context, way->fit.layers,
           way->fit.shrinks_cache ? "q8_0" : "f16");
    cli_print_json_flag("experts_on_cpu", way->fit.leaves_experts);
    if (cli_is_measured(way)) {
        printf(", \"prompt_tokens_per_s\": %.2f, \"generating_tokens_per_s\": %.2f",
               way->speeds.prompt, way->speeds.generating);
        cli_print_json_flag("is_estimate", way->is_estimate);
    }
    cli_print_json_field("failure", *way->failure.text ? way->failure.text : NULL);
    putchar('}');
}

static const char *faster_of(double lead)
{
    return lead > 1 ? "device" : lead > 0 ? "cpu" : NULL;
}

static void print_json(const cli_advice *advice, const char *command)
{
    printf("{\"advice\": \"%s\"", ways[advice->best].json);
    cli_print_json_field("command", command);
    cli_print_json_field("device", cli_device_of(advice)->name);
    cli_print_json_field("faster_at_prompts", faster_of(lead_of(advice, true)));
    cli_print_json_field("faster_at_generating", faster_of(lead_of(advice, false)));
    cli_print_json_flag("fits", fits_whole(advice));
    printf(", \"context\": %" PRIu64 ", \"needed_bytes\": %" PRIu64 ", \"device_bytes\": %" PRIu64
           ", \"ways\": [",
           advice->context, advice->ways[CLI_ON_DEVICE].fit.whole_bytes, advice->room.device);
    for (cli_way_id id = 0; id < CLI_WAYS; id++)
        if (id == CLI_ON_CPU || cli_is_measured(&advice->ways[id]) ||
            *advice->ways[id].failure.text)
            fputs(id ? "," : "", stdout), print_json_way(&advice->ways[id], id);
    puts("\n]}");
}

/* ---- As text --------------------------------------------------------------------------------- */

static void print_memory(const cli_advice *advice)
{
    const cli_fit *fit = &advice->ways[CLI_ON_DEVICE].fit;
    printf("memory    the model and a context of %" PRIu64 " take %s, and the device offers %s:\n"
           "          %s",
           advice->context, cli_bytes(fit->whole_bytes).text, cli_bytes(advice->room.device).text,
           fit->layers ? "they fit" : "no layer fits");
    const char *joint = " with";
    if (fit->context < advice->context)
        printf("%s a context of %" PRIu64, joint, fit->context), joint = ", and";
    if (fit->shrinks_cache)
        printf("%s a Q8_0 cache", joint), joint = ", and";
    if (fit->leaves_experts)
        printf("%s the experts on the CPU", joint), joint = ", and";
    if (fit->layers && fit->layers < CLI_ALL_LAYERS)
        printf("%s %" PRIu64 " of %" PRIu64 " layers on the device", joint, fit->layers,
               advice->model.layers);
    puts("\n");
}

static void print_speeds(const cli_advice *advice)
{
    printf("%-30s%10s%12s\n", "tokens a second", "prompt", "generating");
    for (cli_way_id id = 0; id < CLI_WAYS; id++) {
        const cli_way *way = &advice->ways[id];
        if (cli_is_measured(way))
            printf("%-30s%10.1f%12.1f%s\n", ways[id].row, way->speeds.prompt,
                   way->speeds.generating,
                   way->is_estimate ? "  estimated from its kernels, as if all fit" : "");
        if (*way->failure.text)
            printf("%-30snot measured: %s\n", way->is_estimate ? "" : ways[id].row,
                   cli_safe(way->failure.text).text);
    }
    putchar('\n');
    for (int at_prompts = 1; at_prompts >= 0; at_prompts--) {
        double lead = lead_of(advice, at_prompts);
        if (lead > 0)
            printf("The %s %s %.2f times as fast.\n", lead > 1 ? "device" : "CPU",
                   at_prompts ? "reads a prompt" : "generates", lead > 1 ? lead : 1 / lead);
    }
}

clinear_status cli_print_advice(const cli_advice *advice, clinear_error *error)
{
    char *command = command_of(advice);
    if (!command)
        return CLI_NO_MEMORY(error);
    cli_progress_clear();
    if (advice->arguments->json) {
        print_json(advice, command);
    } else {
        printf("device    %s\n", cli_device_of(advice)->name);
        print_memory(advice);
        print_speeds(advice);
        printf("%s%s:\n\n    %s\n", ways[advice->best].advice,
               cli_is_measured(&advice->ways[CLI_ON_CPU]) ? "" : ", at a guess", command);
    }
    free(command);
    return CLINEAR_OK;
}

#include "cli/check/checkup.h"

#include "base/host.h"
#include "device/verdicts.h"
#include "op/context.h"

#include <stdarg.h>
#include <string.h>

static const struct {
    const char *text, *json;
} outcomes[CLI_OUTCOMES] = {[CLI_WRONG] = {"WRONG", "wrong"},
                            [CLI_UNBUILT] = {"not built", "not_built"},
                            [CLI_FAILED] = {"FAILED", "failed"},
                            [CLI_RIGHT] = {.json = "right"},
                            [CLI_UNSUITED] = {.json = "not_applicable"}};

void cli_begin_work(cli_checkup *state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(state->work.text, sizeof state->work.text, format, arguments);
    va_end(arguments);
    *state->unbuilt.text = '\0';
    cli_progress(state->done, state->steps, "%s", state->work.text);
}

void cli_count(cli_checkup *state, cli_outcome outcome, const char *detail)
{
    state->counts[outcome]++;
    if (outcome >= CLI_RIGHT || state->finding_count == CLI_MOST_FINDINGS)
        return;
    cli_finding *finding = &state->findings[state->finding_count++];
    *finding = (cli_finding){outcome, state->work, cli_safe(detail)};
    cli_progress_clear();
    if (state->prints_findings)
        printf("%-10s%s: %s\n", outcomes[outcome].text, finding->work.text, finding->detail.text);
    fflush(stdout);
}

/* The library tries each program on a small case, and gives way to the next if that fails. */
static void note_warning(void *data, clinear_log_level level, const char *line)
{
    cli_checkup *state = data;
    if (level != CLINEAR_LOG_WARNING || strncmp(line, "passing over", strlen("passing over")) != 0)
        cli_log((void *)state->arguments, level, line);
    else if (!strstr(line, CLN_GIVES_WRONG_RESULTS))
        state->unbuilt = cli_safe(line);
    else if (!*state->barred.text || !strstr(line, state->barred.text))
        cli_count(state, CLI_WRONG, line);
}

/* It is the driver's compiler that is on trial, not a binary from another day. */
clinear_status cli_checkup_open(cli_checkup *state, const cli_arguments *arguments,
                                clinear_error *error)
{
    *state = (cli_checkup){.arguments = arguments};
    const clinear_options options = {.size = sizeof options,
                                     .device = arguments->device,
                                     .log = note_warning,
                                     .log_data = state,
                                     .flags = CLINEAR_NO_PROGRAM_CACHE};
    CLI_TRY(clinear_open(&options, &state->context, error));
    state->context->programs.vets = true;
    return cli_primitives_of(state->context, &state->primitives, error);
}

clinear_status cli_checkup_run(cli_checkup *state, clinear_error *error)
{
    double start = cln_seconds();
    size_t operations = state->arguments->type_count ? 0 : CLN_OPERATION_COUNT;
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        state->formats += cli_wants_type(state->arguments, type);
    state->steps = state->formats + operations;
    for (size_t i = 0; (type = clinear_type_at(i)); i++) {
        if (!cli_wants_type(state->arguments, type))
            continue;
        CLI_TRY(cli_check_format(state, type, error));
        state->done++;
    }
    for (size_t does = 0; does < operations; does++, state->done++)
        CLI_TRY(cli_check_operation(state, (cln_operation)does, error));
    cli_progress_clear();
    state->seconds = cln_seconds() - start;
    return CLINEAR_OK;
}

const char *cli_fault_of(const cli_checkup *state)
{
    if (state->counts[CLI_WRONG])
        return "this device or its driver gives wrong results, with kernels that are passed over "
               "from now on";
    if (state->done < state->steps)
        return "the check has not come to its end";
    if (state->unserved)
        return "the driver's compiler builds no kernel for some products";
    return state->counts[CLI_FAILED] ? "the driver failed to run some kernels" : NULL;
}

void cli_print_checkup_json(const cli_checkup *state)
{
    printf("\"verdict\": \"%s\"", cli_fault_of(state) ? "FAIL" : "PASS");
    cli_print_json_field("fault", cli_fault_of(state));
    cli_print_json_flag("all", state->arguments->all);
    cli_print_json_flag("graph", state->steps > state->formats);
    printf(", \"formats\": %zu, \"seconds\": %.1f", state->formats, state->seconds);
    for (size_t i = 0; i < CLI_OUTCOMES; i++)
        printf(", \"%s\": %zu", outcomes[i].json, state->counts[i]);
    printf(", \"error\": %.3g, \"rounded_error\": %.3g, \"findings\": [", state->worst,
           state->worst_rounded);
    for (size_t i = 0; i < state->finding_count; i++) {
        const cli_finding *finding = &state->findings[i];
        printf("%s\n  {\"outcome\": \"%s\"", i ? "," : "", outcomes[finding->outcome].json);
        cli_print_json_field("work", finding->work.text);
        cli_print_json_field("detail", cli_without_paths(finding->detail.text).text);
        putchar('}');
    }
    putchar(']');
}

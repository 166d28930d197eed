/* clinear check */
#include "cli/check/checkup.h"

#include <inttypes.h>

static void print_head(const cli_checkup *state)
{
    const clinear_device_info *device = clinear_context_device(state->context);
    printf("clinear   %s, check%s\ndevice    %s (%s)\nplatform  %s, %s\ndriver    %s\n",
           clinear_version(), state->arguments->all ? " --all" : "", device->name, device->vendor,
           device->platform, device->version, device->driver);
    printf("limits    %" PRIu32 " compute units, groups of %" PRIu64 ", %s local, buffers of %s\n",
           device->compute_units, device->max_group_size,
           cli_bytes(device->local_memory_bytes).text,
           cli_bytes(device->max_allocation_bytes).text);
    printf("rounding  %s\n\n", state->primitives.text);
    fflush(stdout);
}

static void print_foot(const cli_checkup *state)
{
    const size_t *counts = state->counts;
    printf("checked   %zu formats%s in %.0f s: %zu right, %zu wrong, %zu not built, %zu not "
           "applicable\n",
           state->formats, state->steps > state->formats ? " and the graph" : "", state->seconds,
           counts[CLI_RIGHT], counts[CLI_WRONG], counts[CLI_UNBUILT], counts[CLI_UNSUITED]);
    printf("error     at most %.1e of sum|x*w| in those that are right, and %.1e where rounded\n",
           state->worst, state->worst_rounded);
    printf("verdict   %s\n", cli_fault_of(state) ? "FAIL" : "PASS");
}

static clinear_status check(cli_checkup *state, const cli_arguments *arguments,
                            clinear_error *error)
{
    CLI_TRY(cli_checkup_open(state, arguments, error));
    if ((state->prints_findings = !arguments->json))
        print_head(state);
    CLI_TRY(cli_checkup_run(state, error));
    if (arguments->json) {
        printf("{\"clinear\": \"%s\", \"device\": {", clinear_version());
        cli_print_device_json(clinear_context_device(state->context), &state->primitives);
        fputs("}, ", stdout);
        cli_print_checkup_json(state);
        puts("}");
    } else {
        print_foot(state);
    }
    const char *fault = cli_fault_of(state);
    return fault ? CLI_FAIL(error, "%s: please send us a 'clinear report'", fault) : CLINEAR_OK;
}

clinear_status cli_check(const cli_arguments *arguments, clinear_error *error)
{
    cli_checkup state;
    clinear_status status = check(&state, arguments, error);
    clinear_close(state.context);
    return status;
}

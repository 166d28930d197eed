#include "cli/cli.h"

static void log_warnings(void *data, clinear_log_level level, const char *line)
{
    (void)data;
    if (level == CLINEAR_LOG_WARNING)
        cli_report("warning: %s", line);
}

static void log_everything(void *data, clinear_log_level level, const char *line)
{
    (void)data;
    cli_report("%s%s", level == CLINEAR_LOG_WARNING ? "warning: " : "", line);
}

clinear_status cli_open_context(const cli_arguments *arguments, clinear_context **context,
                                clinear_error *error)
{
    return cli_open_context_with(arguments, 0, context, error);
}

clinear_status cli_open_context_with(const cli_arguments *arguments, uint32_t flags,
                                     clinear_context **context, clinear_error *error)
{
    clinear_options options = {
        .size = sizeof options,
        .device = arguments->device,
        .log = arguments->verbose ? log_everything : log_warnings,
        .flags = flags,
    };
    return clinear_open(&options, context, error);
}

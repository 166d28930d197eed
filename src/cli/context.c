#include "cli/cli.h"

void cli_log(void *arguments, clinear_log_level level, const char *line)
{
    if (level == CLINEAR_LOG_WARNING)
        cli_report("warning: %s", line);
    else if (((const cli_arguments *)arguments)->verbose)
        cli_report("%s", line);
}

clinear_status cli_open_context(const cli_arguments *arguments, clinear_context **context,
                                clinear_error *error)
{
    const clinear_options options = {
        .size = sizeof options,
        .device = arguments->device,
        .log = cli_log,
        .log_data = (void *)arguments,
    };
    return clinear_open(&options, context, error);
}

#include "cli/cli.h"

#include "cli/home.h"
#include "op/context.h"

#include <string.h>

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
    char builder[PATH_MAX];
    CLI_TRY(clinear_open(&options, context, error));
    if (cli_find_at_home(CLN_BUILDER, builder))
        (*context)->programs.builder = strdup(builder);
    return CLINEAR_OK;
}

clinear_status cli_primitives_of(clinear_context *context, cli_primitives *primitives,
                                 clinear_error *error)
{
    *primitives = (cli_primitives){.has_own = false};
    const char *name, *branch;
    for (size_t i = 0; (name = clinear_primitive_at(i)); i++) {
        CLI_TRY(clinear_context_primitive(context, name, &branch, error));
        primitives->has_own |= strcmp(branch, "portable") != 0;
        size_t used = strlen(primitives->text);
        snprintf(primitives->text + used, sizeof primitives->text - used, "%s%s %s", i ? ", " : "",
                 branch, name);
        used = strlen(primitives->json);
        snprintf(primitives->json + used, sizeof primitives->json - used, "%s\"%s\": \"%s\"",
                 i ? ", " : "", name, branch);
    }
    return CLINEAR_OK;
}

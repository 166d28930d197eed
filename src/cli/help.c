#include "cli/syntax.h"

#include <stdio.h>

static void print_option(const cli_option *option)
{
    enum { HELP_COLUMN = 25 };
    int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    used += printf("--%s %s", option->name, option->value ? option->value : "");
    printf("%*s%s\n", HELP_COLUMN - used, "", option->help);
}

void cli_print_options(unsigned options)
{
    puts("Options:");
    for (int id = 0; id < CLI_OPTION_COUNT; id++)
        if ((options | CLI_GLOBAL_OPTIONS) & CLI_OPTION(id))
            print_option(&cli_options[id]);
}

void cli_print_command_help(const cli_syntax *syntax)
{
    printf("Usage: clinear %s%s%s\n\n%s\n", syntax->name, syntax->usage,
           syntax == &cli_run_syntax ? "" : " [OPTION]...", syntax->details);
    cli_print_options(syntax->options);
}

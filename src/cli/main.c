/* Finds the command, runs it, and turns the outcome into an exit status. */
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

typedef struct command {
    const cli_syntax *syntax;
    cli_command *run;
} command;

static const command commands[] = {
    {&cli_run_syntax, cli_run},         {&cli_setup_syntax, cli_setup},
    {&cli_devices_syntax, cli_devices}, {&cli_inspect_syntax, cli_inspect},
    {&cli_apply_syntax, cli_apply},     {&cli_bench_syntax, cli_bench},
    {&cli_check_syntax, cli_check},     {&cli_tune_syntax, cli_tune},
    {&cli_advise_syntax, cli_advise},   {&cli_report_syntax, cli_write_report},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static const command *find_command(const char *name)
{
    for (size_t i = 0; name && i < COMMAND_COUNT; i++)
        if (strcmp(commands[i].syntax->name, name) == 0)
            return &commands[i];
    return NULL;
}

static void print_program_help(void)
{
    puts("Usage: clinear COMMAND [ARGUMENT]...\n\n"
         "Runs llama.cpp, or a model's linear layers, on any OpenCL device.\n\n"
         "Commands:");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        printf("  %-9s%s\n", commands[i].syntax->name, commands[i].syntax->summary);
    putchar('\n');
    cli_print_options(0);
    puts("\nEnvironment:\n"
         "  CLINEAR_DEVICE         the default for --device\n"
         "  CLINEAR_CACHE_DIR      where built programs and tuning results are kept\n\n"
         "The exit status is 0, or 1 for a failure, or 2 for wrong usage.\n"
         "'clinear COMMAND --help' describes one command.");
}

static clinear_status check_usage(const cli_arguments *arguments, const command *chosen,
                                  clinear_error *error)
{
    if (arguments->command && !chosen)
        return CLI_FAIL(error, "unknown command '%s'", arguments->command);
    if (arguments->help || arguments->version)
        return CLINEAR_OK;
    if (!chosen)
        return CLI_FAIL(error, "no command given");
    return cli_check_usage(arguments, chosen->syntax, error);
}

static clinear_status run(const cli_arguments *arguments, const command *chosen,
                          clinear_error *error)
{
    if (arguments->version)
        printf("clinear %s\n", clinear_version());
    else if (!chosen)
        print_program_help();
    else if (arguments->help)
        cli_print_command_help(chosen->syntax);
    else
        return chosen->run(arguments, error);
    return CLINEAR_OK;
}

int main(int argc, char **argv)
{
    cli_arguments arguments;
    clinear_error error;
    clinear_status status = cli_parse(argc, argv, &arguments, &error);
    const command *chosen = find_command(arguments.command);
    if (status != CLINEAR_OK || check_usage(&arguments, chosen, &error) != CLINEAR_OK) {
        cli_report("%s; see 'clinear %s%s--help'", error.message,
                   chosen ? chosen->syntax->name : "", chosen ? " " : "");
        return EXIT_USAGE;
    }

    status = run(&arguments, chosen, &error);
    cli_progress_clear();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == CLINEAR_OK)
        status = CLI_FAIL(&error, "cannot write to standard output: %s", strerror(errno));
    if (status != CLINEAR_OK)
        cli_report("%s", error.message);
    return status == CLINEAR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* What each command accepts, as data from which both the parser and the help work. */
#ifndef CLI_SYNTAX_H
#define CLI_SYNTAX_H

#include <stddef.h>

/* In the order of the help. */
typedef enum cli_option_id {
    CLI_INPUT,
    CLI_OUTPUT,
    CLI_BIAS,
    CLI_ACTIVATION,
    CLI_SECONDS,
    CLI_CONTEXT,
    CLI_LLAMA,
    CLI_WORK,
    CLI_TYPE,
    CLI_SHAPE,
    CLI_EXACT,
    CLI_ROUNDED,
    CLI_KERNEL,
    CLI_ALL,
    CLI_JSON,
    CLI_DEVICE,
    CLI_VERBOSE,
    CLI_HELP,
    CLI_VERSION,
    CLI_OPTION_COUNT
} cli_option_id;

/* Sets of options are bit masks. */
#define CLI_OPTION(id) (1U << (id))
#define CLI_GLOBAL_OPTIONS                                                                         \
    (CLI_OPTION(CLI_DEVICE) | CLI_OPTION(CLI_VERBOSE) | CLI_OPTION(CLI_HELP) |                     \
     CLI_OPTION(CLI_VERSION))

typedef struct cli_option {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* how the help names it; NULL for a switch */
    const char *help;
} cli_option;

extern const cli_option cli_options[CLI_OPTION_COUNT];

/* What --work names. */
typedef enum cli_work_id {
    CLI_CONV_2D,
    CLI_UNFOLD,
    CLI_SWEEP,
    CLI_SPLAT,
    CLI_RESAMPLE,
    CLI_JOIN,
    CLI_RAMP,
    CLI_ARGSORT,
    CLI_ACCUMULATE,
    CLI_WORK_COUNT
} cli_work_id;

#define CLI_WORK_BIT(id) (1U << (id))

extern const char *const cli_work_names[CLI_WORK_COUNT];

typedef struct cli_syntax {
    const char *name;
    const char *usage;   /* what follows the name, optional options aside */
    const char *summary; /* for the list of commands */
    const char *details;
    size_t least_operands, most_operands;
    unsigned options; /* besides the global ones */
    unsigned required;
} cli_syntax;

extern const cli_syntax cli_run_syntax, cli_setup_syntax, cli_devices_syntax, cli_inspect_syntax,
    cli_apply_syntax, cli_bench_syntax, cli_check_syntax, cli_tune_syntax, cli_advise_syntax,
    cli_report_syntax;

/* Lines of help, on stdout. */
void cli_print_options(unsigned options);
void cli_print_command_help(const cli_syntax *syntax);

#endif

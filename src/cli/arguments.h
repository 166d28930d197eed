/* The command line, parsed. What was not given is zero. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/syntax.h"

#include <clinear.h>

#include <stdbool.h>

enum { CLI_MAX_REPEATS = 64 };

/* No side is zero. */
typedef struct cli_shape {
    uint64_t m, n, k;
} cli_shape;

typedef struct cli_arguments {
    const char *own_name, *command;
    const char *model; /* the first operand: MODEL.gguf or WEIGHTS */
    const char *tensor;
    char *const *program; /* of `run`, with its arguments */
    size_t operand_count; /* after the command */
    unsigned given;       /* the set of options */

    const char *device;
    unsigned works; /* a set of CLI_WORK_BIT */
    const char *input, *output, *bias, *llama;
    uint64_t context;
    clinear_activation activation;
    clinear_numerics numerics;
    double seconds;
    bool all, json, verbose, help, version;

    clinear_type types[CLI_MAX_REPEATS]; /* all supported */
    cli_shape shapes[CLI_MAX_REPEATS];
    const char *kernels[CLI_MAX_REPEATS];
    size_t type_count, shape_count, kernel_count;
} cli_arguments;

/* Reads options, wherever they stand, and operands. Any failure is wrong usage. */
clinear_status cli_parse(int argc, char **argv, cli_arguments *arguments, clinear_error *error);

/* Whether the arguments are ones that this command takes. */
clinear_status cli_check_usage(const cli_arguments *arguments, const cli_syntax *syntax,
                               clinear_error *error);

/* Whether the type, which may be NULL, is supported and not ruled out by --type. */
bool cli_wants_type(const cli_arguments *arguments, const clinear_type_info *type);

/* Reads the decimal digits at *text and steps over them. False if there are none, or too many. */
bool cli_scan_number(const char **text, uint64_t *number);

#endif

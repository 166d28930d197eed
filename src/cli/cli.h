/* The commands, and what they share. */
#ifndef CLI_H
#define CLI_H

#include "cli/arguments.h"
#include "cli/failure.h"
#include "cli/print.h"

/* A command returns its failure, and main.c turns that into one line and exit status 1. */
typedef clinear_status cli_command(const cli_arguments *arguments, clinear_error *error);

cli_command cli_run, cli_setup, cli_devices, cli_inspect, cli_apply, cli_bench, cli_check, cli_tune,
    cli_advise, cli_write_report;

/* Opens the device that --device names, with the library's log on stderr. */
clinear_status cli_open_context(const cli_arguments *arguments, clinear_context **context,
                                clinear_error *error);

/* That log: warnings and, with --verbose, all else. Its data is the cli_arguments. */
clinear_log_fn cli_log;

/* Which branch of each primitive a device uses. */
typedef struct cli_primitives {
    bool has_own;
    char text[256], json[256]; /* the second is an object's members */
} cli_primitives;

clinear_status cli_primitives_of(clinear_context *context, cli_primitives *primitives,
                                 clinear_error *error);

/* The first members of an object. */
void cli_print_device_json(const clinear_device_info *device, const cli_primitives *primitives);

/* Sets the variables with which a program that this process starts loads the plug-in. */
clinear_status cli_set_up_plugin(const char *devices, char *const *program, clinear_error *error);

#endif

/* A file that appears whole or not at all. One may be open at a time.
 *
 * It is written under a temporary name and then renamed. A symbolic link is followed, not replaced;
 * a pipe, a device and standard output cannot be renamed over, and are written directly. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <clinear.h>

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct cli_output {
    FILE *stream;
    const char *path;
    char target[PATH_MAX]; /* where `path` leads; empty if the stream writes there directly */
} cli_output;

/* Whether opening is likely to succeed, for asking before long work. Creates nothing. */
clinear_status cli_output_check(const char *path, clinear_error *error);

/* Whether `path` is the file `input`, under any name. */
bool cli_output_would_change(const char *path, const char *input);

clinear_status cli_output_open(const char *path, cli_output *output, clinear_error *error);

/* Puts the file in place or, if any write has failed, removes it. */
clinear_status cli_output_close(cli_output *output, clinear_error *error);

/* Both, for a file of what `print` writes to stdout. */
clinear_status cli_output_print(const char *path, void (*print)(const void *data), const void *data,
                                clinear_error *error);

#endif

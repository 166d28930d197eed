/* Output that is safe on a terminal and in JSON, whatever a file or a driver calls things. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CLI_PRINTF(format_at) __attribute__((format(__printf__, (format_at), (format_at) + 1)))

/* Holds its text by value, so that cli_safe(name).text can be an argument of printf. */
typedef struct cli_text {
    char text[1024];
} cli_text;

/* Control characters and broken UTF-8 become \xNN. */
cli_text cli_safe(const char *text);

/* All from the first word with a slash to the last becomes "PATH": a folder's name may have spaces.
 */
cli_text cli_without_paths(const char *text);

/* "1.5 GiB" */
cli_text cli_bytes(uint64_t bytes);

/* "[576, 1536]" */
cli_text cli_shape_text(const uint64_t *shape, size_t dimensions);

/* On stdout, with its quotes; null for NULL. Broken UTF-8 becomes U+FFFD. */
void cli_print_json_string(const char *text);

/* The same for text that no NUL ends. It stops at the first character from `shown` bytes on. */
void cli_print_json_text(const char *text, size_t length, size_t shown);

/* A member of an object, other than its first: these begin with the comma. */
void cli_print_json_field(const char *key, const char *text);
void cli_print_json_flag(const char *key, bool flag);

/* One escaped line on stderr, after "clinear: ". */
void cli_report(const char *format, ...) CLI_PRINTF(1);

/* Redraws a line on stderr, if that is a terminal. Clear it before printing to stdout. */
void cli_progress(uint64_t done, uint64_t total, const char *format, ...) CLI_PRINTF(3);
void cli_progress_clear(void);

#endif

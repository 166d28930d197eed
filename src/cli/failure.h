/* The command's own failures travel as the library's do, in a clinear_error. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include <clinear.h>

#include <stdio.h>

/* Returns from the caller if `call` fails. */
#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        clinear_status tried = (call);                                                             \
        if (tried != CLINEAR_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

void cli_describe(clinear_error *error, const char *format, ...)
    __attribute__((format(__printf__, 2, 3)));

/* An expression whose value is a failure; every kind ends in the same exit status. The message is
 * escaped when it is printed, so the arguments may come from a file. */
#define CLI_FAIL(error, ...) (cli_describe(error, __VA_ARGS__), CLINEAR_INVALID_ARGUMENT)
#define CLI_NO_MEMORY(error) CLI_FAIL(error, "the host is out of memory")

#endif

/* Failures as a status and a sentence. */
#ifndef CLN_ERROR_H
#define CLN_ERROR_H

#include <clinear.h>

#define CLN_PRINTF(format_at) __attribute__((format(__printf__, (format_at), (format_at) + 1)))
#define CLN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the caller if `call` fails. */
#define CLN_TRY(call)                                                                              \
    do {                                                                                           \
        clinear_status tried = (call);                                                             \
        if (tried != CLINEAR_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

/* Fills `error`, if there is one. Control characters and broken UTF-8 become \xNN, so the
 * arguments may come from a file. */
void cln_describe(clinear_error *error, clinear_status status, const char *format, ...)
    CLN_PRINTF(3);

/* The same, as an expression whose value is `status`; a macro so that analysers see as much. */
#define CLN_FAIL(error, status, ...) (cln_describe(error, status, __VA_ARGS__), (status))
#define CLN_INVALID(error, ...) CLN_FAIL(error, CLINEAR_INVALID_ARGUMENT, __VA_ARGS__)
#define CLN_UNSUPPORTED(error, ...) CLN_FAIL(error, CLINEAR_UNSUPPORTED, __VA_ARGS__)
#define CLN_NO_MEMORY(error) CLN_FAIL(error, CLINEAR_OUT_OF_MEMORY, "the host is out of memory")

#endif

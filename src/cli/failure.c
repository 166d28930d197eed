#include "cli/failure.h"

#include <stdarg.h>

void cli_describe(clinear_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = CLINEAR_INVALID_ARGUMENT;
}

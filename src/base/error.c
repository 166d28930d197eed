#include "base/error.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void cln_describe(clinear_error *error, clinear_status status, const char *format, ...)
{
    if (!error)
        return;
    char raw[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    error->status = status;
    cln_escape(error->message, sizeof error->message, raw);
}

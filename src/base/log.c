#include "base/log.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void cln_log(const cln_logger *logger, clinear_log_level level, const char *format, ...)
{
    if (!logger->write)
        return;
    char raw[1536], line[sizeof raw];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    cln_escape(line, sizeof line, raw);
    logger->write(logger->data, level, line);
}

/* Lines for the caller's log callback. */
#ifndef CLN_LOG_H
#define CLN_LOG_H

#include "base/error.h"

typedef struct cln_logger {
    clinear_log_fn *write;
    void *data;
} cln_logger;

void cln_log(const cln_logger *logger, clinear_log_level level, const char *format, ...)
    CLN_PRINTF(3);

#endif

/* OpenCL's error codes as statuses, and whether this process may call it at all. */
#ifndef CLN_DRIVER_H
#define CLN_DRIVER_H

#include "base/error.h"

#include <stdbool.h>

/* A fork copies a driver's state but not its threads, so the child would wait for ever. */
void cln_driver_watch_forks(void);
bool cln_driver_is_inherited(void);

#define CLN_INHERITED_DRIVER                                                                       \
    "OpenCL was started before this process was forked: fork first, or start a new program"

static inline clinear_status cln_driver_usable(clinear_error *error)
{
    return cln_driver_is_inherited() ? CLN_FAIL(error, CLINEAR_DRIVER_ERROR, CLN_INHERITED_DRIVER)
                                     : CLINEAR_OK;
}

/* `code` is not CL_SUCCESS, and `action` completes "cannot ...". */
void cln_describe_driver_error(cl_int code, const char *action, clinear_error *error);

static inline clinear_status cln_driver_status(cl_int code)
{
    switch (code) {
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return CLINEAR_OUT_OF_MEMORY;
    case CL_INVALID_CONTEXT:
    case CL_INVALID_EVENT_WAIT_LIST:
    case CL_INVALID_MEM_OBJECT:
        return CLINEAR_INVALID_ARGUMENT;
    default:
        return CLINEAR_DRIVER_ERROR;
    }
}

static inline clinear_status cln_driver(cl_int code, const char *action, clinear_error *error)
{
    if (code == CL_SUCCESS)
        return CLINEAR_OK;
    cln_describe_driver_error(code, action, error);
    return cln_driver_status(code);
}

#endif

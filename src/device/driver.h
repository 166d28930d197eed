/* OpenCL's error codes as statuses. */
#ifndef CLN_DRIVER_H
#define CLN_DRIVER_H

#include "base/error.h"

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

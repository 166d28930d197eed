#include "device/driver.h"

#include <pthread.h>

static bool is_inherited;

static void note_fork(void)
{
    is_inherited = true;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

void cln_driver_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}

bool cln_driver_is_inherited(void)
{
    return is_inherited;
}

#define MEANING(code, sentence)                                                                    \
    {                                                                                              \
        code, #code, sentence                                                                      \
    }

static const struct {
    cl_int code;
    const char *name, *sentence;
} meanings[] = {
    MEANING(CL_DEVICE_NOT_AVAILABLE, "the device is busy or gone"),
    MEANING(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device is out of memory"),
    MEANING(CL_OUT_OF_RESOURCES, "the device ran out of resources, or was reset"),
    MEANING(CL_OUT_OF_HOST_MEMORY, "the driver is out of host memory"),
    MEANING(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "a kernel failed, or the device was lost"),
    MEANING(CL_INVALID_COMMAND_QUEUE, "the queue is not valid, or the device was reset"),
    MEANING(CL_INVALID_CONTEXT, "a queue or an event belongs to another context"),
    MEANING(CL_INVALID_EVENT_WAIT_LIST, "the wait list is not valid"),
    MEANING(CL_INVALID_MEM_OBJECT, "a buffer is not valid"),
    MEANING(CL_INVALID_BUFFER_SIZE, "the device allows no buffer of that size"),
    MEANING(CL_INVALID_KERNEL_NAME, "the program has no kernel of that name"),
    MEANING(CL_INVALID_WORK_GROUP_SIZE, "the work-group is too large for this kernel"),
};

void cln_describe_driver_error(cl_int code, const char *action, clinear_error *error)
{
    for (size_t i = 0; i < CLN_COUNT(meanings); i++) {
        if (meanings[i].code == code) {
            cln_describe(error, cln_driver_status(code), "cannot %s: %s (%s)", action,
                         meanings[i].sentence, meanings[i].name);
            return;
        }
    }
    cln_describe(error, cln_driver_status(code), "cannot %s: OpenCL error %d", action, code);
}

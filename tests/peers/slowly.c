/* For LD_PRELOAD: each launch takes $LAUNCH_MICROSECONDS longer. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *waits, cl_event *event)
{
    const char *wait = getenv("LAUNCH_MICROSECONDS");
    __typeof__(&clEnqueueNDRangeKernel) real;
    *(void **)&real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), __func__);
    usleep(wait ? (useconds_t)strtoul(wait, NULL, 10) : 0);
    return real(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

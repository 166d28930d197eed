/* Preloaded into llama-bench, this reports where the time goes with the plug-in:
 *
 *     cc -O2 -shared -fPIC time_shares.c -o time_shares.so -lOpenCL -ldl
 *     LD_PRELOAD=./time_shares.so llama-bench -m MODEL -p 0 -n 128
 *
 * A run lasts from its first command to the end of its clFinish. The device's clock times the
 * kernels and copies in it, and the rest of it is latency. Between runs the CPU works. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* Loading, building and llama-bench's warm-up of up to 40 layers are left out. */
enum { SKIPPED_RUNS = 210, MAX_COMMANDS = 4096 };

typedef enum { KERNELS, TRANSFERS, LATENCY, CPU, SHARES } share;

static struct {
    cl_event event;
    share share;
} commands[MAX_COMMANDS];
static size_t command_count, runs;
static double seconds[SHARES], run_began, run_ended;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Where the next command should leave its event. The plug-in asks for none itself. */
static cl_event *watch(share kind, cl_event *wanted)
{
    if (wanted || command_count == MAX_COMMANDS)
        return wanted;
    if (command_count == 0)
        run_began = now();
    commands[command_count].share = kind;
    return &commands[command_count++].event;
}

static double duration_of(cl_event event)
{
    cl_ulong start = 0, end = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    return 1e-9 * (double)(end - start);
}

static void count_run(void)
{
    seconds[CPU] += run_began - run_ended;
    seconds[LATENCY] += now() - run_began;
    for (size_t i = 0; i < command_count; i++) {
        double duration = duration_of(commands[i].event);
        seconds[commands[i].share] += duration;
        seconds[LATENCY] -= duration;
    }
}

__attribute__((destructor)) static void report(void)
{
    const char *names[SHARES] = {"kernels", "transfers", "latency", "CPU"};
    double total = seconds[KERNELS] + seconds[TRANSFERS] + seconds[LATENCY] + seconds[CPU];
    for (share kind = 0; kind < SHARES && runs > SKIPPED_RUNS; kind++)
        fprintf(stderr, "%-9s %3.0f%% %9.1f us a run\n", names[kind], 100 * seconds[kind] / total,
                1e6 * seconds[kind] / (double)(runs - SKIPPED_RUNS));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    return REAL(clCreateCommandQueue)(context, device, properties | CL_QUEUE_PROFILING_ENABLE,
                                      errcode_ret);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, watch(KERNELS, event));
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event)
{
    return REAL(clEnqueueWriteBuffer)(command_queue, buffer, blocking_write, offset, size, ptr,
                                      num_events_in_wait_list, event_wait_list,
                                      blocking_write ? event : watch(TRANSFERS, event));
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    return REAL(clEnqueueReadBuffer)(command_queue, buffer, blocking_read, offset, size, ptr,
                                     num_events_in_wait_list, event_wait_list,
                                     blocking_read ? event : watch(TRANSFERS, event));
}

cl_int clFinish(cl_command_queue command_queue)
{
    cl_int code = REAL(clFinish)(command_queue);
    if (command_count > 0 && ++runs > SKIPPED_RUNS)
        count_run();
    while (command_count > 0)
        clReleaseEvent(commands[--command_count].event);
    run_ended = now();
    return code;
}

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "driver/double.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

driver_double driver;

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))
#define EMPTY_PLATFORM ((cl_platform_id)&driver)

static bool fails(void)
{
    return ++driver.calls == driver.failing_call;
}

static cl_int fault(void)
{
    return driver.failing_call % 2 ? CL_OUT_OF_HOST_MEMORY : CL_OUT_OF_RESOURCES;
}

static void *refuse(cl_int code, cl_int *result)
{
    if (result)
        *result = code;
    return NULL;
}

static void *counted(void *object)
{
    driver.objects += object != NULL;
    return object;
}

/* ---- Calls that only fail, or are only counted ----------------------------------------------- */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
#define PASSES(function, parameters, arguments)                                                    \
    cl_int function parameters                                                                     \
    {                                                                                              \
        return fails() ? fault() : REAL(function) arguments;                                       \
    }
#define ANSWERS(function, type)                                                                    \
    PASSES(function, (type a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
#define MAKES(type, function, parameters, arguments)                                               \
    type function parameters                                                                       \
    {                                                                                              \
        return fails() ? refuse(fault(), code) : counted(REAL(function) arguments);                \
    }
#define RELEASES(function, type)                                                                   \
    cl_int function(type object)                                                                   \
    {                                                                                              \
        return driver.objects--, REAL(function)(object);                                           \
    }
#define WAITS cl_uint count, const cl_event *list, cl_event *event

ANSWERS(clGetMemObjectInfo, cl_mem)
ANSWERS(clGetProgramInfo, cl_program)
PASSES(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))
PASSES(clEnqueueWriteBuffer,
       (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f, WAITS),
       (a, b, c, d, e, f, count, list, event))
MAKES(cl_context, clCreateContext,
      (const cl_context_properties *a, cl_uint b, const cl_device_id *c,
       void (*d)(const char *, const void *, size_t, void *), void *e, cl_int *code),
      (a, b, c, d, e, code))
MAKES(cl_command_queue, clCreateCommandQueue,
      (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *code), (a, b, c, code))
cl_mem clCreateImage(cl_context a, cl_mem_flags b, const cl_image_format *c, const cl_image_desc *d,
                     void *e, cl_int *code)
{
    cl_mem image =
        fails() ? refuse(fault(), code) : counted(REAL(clCreateImage)(a, b, c, d, e, code));
    driver.buffers += image != NULL, driver.images += image != NULL;
    return image;
}

RELEASES(clReleaseContext, cl_context)
RELEASES(clReleaseCommandQueue, cl_command_queue)
RELEASES(clReleaseProgram, cl_program)
RELEASES(clReleaseEvent, cl_event)

/* ---- The device ------------------------------------------------------------------------------ */

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (fails() || driver.no_platform)
        return CL_INVALID_VALUE;
    char *drivers = driver.splits_drivers ? getenv("OCL_ICD_FILENAMES") : NULL;
    while (drivers)
        strsep(&drivers, ":");
    cl_uint fakes = driver.empty_platform_first;
    platforms[0] = EMPTY_PLATFORM;
    cl_int code = REAL(clGetPlatformIDs)(capacity - fakes, platforms + fakes, count);
    *count += fakes;
    return code;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count)
{
    if (fails() || platform == EMPTY_PLATFORM)
        return CL_DEVICE_NOT_FOUND;
    cl_uint twins = driver.has_twin;
    cl_int code = REAL(clGetDeviceIDs)(platform, type, capacity - twins, devices + twins, count);
    if (code == CL_SUCCESS && twins)
        devices[0] = devices[1], ++*count;
    return code;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info question, size_t size,
                         void *answer, size_t *answer_size)
{
    cl_int code =
        fails() ? fault() : REAL(clGetPlatformInfo)(platform, question, size, answer, answer_size);
    if (code == CL_SUCCESS && question == CL_PLATFORM_NAME && driver.platform)
        snprintf(answer, size, "%s", driver.platform);
    return code;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info question, size_t size, void *answer,
                       size_t *answer_size)
{
    enum { FIRST_EXTENSION = 0x4000 };
    if (driver.has_twin && question >= FIRST_EXTENSION) /* such as its place on the bus */
        return CL_INVALID_VALUE;
    if (driver.capability && question <= FIRST_EXTENSION + 1 && question >= FIRST_EXTENSION) {
        *(cl_uint *)answer =
            question == FIRST_EXTENSION ? driver.capability / 10 : driver.capability % 10;
        return CL_SUCCESS;
    }
    const char *version = driver.driver_version;
    const struct {
        cl_device_info question;
        bool set;
        const void *answer;
        size_t size;
    } fakes[] = {
        {CL_DEVICE_EXTENSIONS, driver.extensions, driver.extensions,
         driver.extensions ? strlen(driver.extensions) + 1 : 0},
        {CL_DEVICE_TYPE, driver.type, &driver.type, sizeof driver.type},
        {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, driver.type, &(cl_uint){8}, sizeof(cl_uint)},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, driver.group_size, &driver.group_size, sizeof(size_t)},
        {CL_DEVICE_MAX_PARAMETER_SIZE, driver.argument_bytes, &driver.argument_bytes,
         sizeof(size_t)},
        {CL_DEVICE_LOCAL_MEM_SIZE, driver.local_bytes, &driver.local_bytes, sizeof(cl_ulong)},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, driver.allocation_bytes, &driver.allocation_bytes,
         sizeof(cl_ulong)},
        {CL_DEVICE_GLOBAL_MEM_SIZE, driver.memory_bytes, &driver.memory_bytes, sizeof(cl_ulong)},
        {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, driver.no_f64, &(cl_uint){0}, sizeof(cl_uint)},
        {CL_DEVICE_SINGLE_FP_CONFIG, driver.rounds_to_zero,
         &(cl_device_fp_config){CL_FP_ROUND_TO_ZERO}, sizeof(cl_device_fp_config)},
        {CL_DEVICE_VERSION, driver.opencl_1_1, "OpenCL 1.1 Mesa", sizeof "OpenCL 1.1 Mesa"},
        {CL_DEVICE_NAME, driver.name, driver.name, driver.name ? strlen(driver.name) + 1 : 0},
        {CL_DEVICE_VENDOR, driver.platform, "nobody",
         sizeof "nobody"}, /* or AMD's CPU is its GPU */
        {CL_DRIVER_VERSION, version, version, version ? strlen(version) + 1 : 0},
    };
    cl_int code =
        fails() ? fault() : REAL(clGetDeviceInfo)(device, question, size, answer, answer_size);
    for (size_t i = 0; i < sizeof fakes / sizeof *fakes && code == CL_SUCCESS; i++)
        if (fakes[i].question == question && fakes[i].set)
            memcpy(answer, fakes[i].answer, fakes[i].size);
    return code;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    if (driver.allocation_bytes && size > driver.allocation_bytes)
        return refuse(CL_INVALID_BUFFER_SIZE, code);
    if (driver.refuses_to_lend && flags & CL_MEM_USE_HOST_PTR)
        return refuse(CL_OUT_OF_HOST_MEMORY, code);
    cl_mem buffer = fails() ? refuse(fault(), code)
                            : counted(REAL(clCreateBuffer)(context, flags, size, host, code));
    driver.buffers += buffer != NULL;
    return buffer;
}

cl_int clRetainMemObject(cl_mem buffer)
{
    return fails() ? fault() : (driver.buffers++, REAL(clRetainMemObject)(counted(buffer)));
}

cl_int clReleaseMemObject(cl_mem buffer)
{
    return driver.buffers--, driver.objects--, REAL(clReleaseMemObject)(buffer);
}

/* ---- Programs -------------------------------------------------------------------------------- */

/* Several may be made before the first is built. */
static cl_program sabotaged[1 << 10];

static cl_program *find_sabotaged(cl_program program)
{
    for (size_t i = 0; i < sizeof sabotaged / sizeof(cl_program); i++)
        if (sabotaged[i] == program)
            return &sabotaged[i];
    return NULL;
}

/* A new program may have the address of an old one. */
static cl_program marked(cl_program program, bool is_sabotaged)
{
    cl_program *entry = find_sabotaged(program);
    if (entry)
        *entry = NULL;
    if (is_sabotaged && (entry = find_sabotaged(NULL)))
        *entry = program;
    return counted(program);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    if (driver.sabotage_code && find_sabotaged(program))
        return driver.sabotage_code;
    return fails() ? fault() : REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

static bool opens_with(const char *const *parts, cl_uint count, const char *text)
{
    for (cl_uint i = 0; text && i < count && !strstr(parts[i], "#line 1 \"cl/"); i++)
        if (strstr(parts[i], text))
            return true;
    return false;
}

static bool replace(char *part, const char *find, const char *replacement)
{
    char *found = find ? strstr(part, find) : NULL;
    for (size_t c = 0; found && find[c]; c++)
        found[c] = replacement[c];
    return found;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **parts,
                                     const size_t *lengths, cl_int *code)
{
    if (fails())
        return refuse(fault(), code);
    enum { MAX_PARTS = 64 };
    if (count > MAX_PARTS)
        abort();
    driver.sources++;
    bool is_sabotaged = opens_with(parts, count, driver.sabotaged);
    char *copies[MAX_PARTS] = {0};
    for (cl_uint i = 0; i < count; i++) {
        copies[i] = strdup(parts[i]);
        if (opens_with(parts, count, driver.also.sabotaged))
            replace(copies[i], driver.also.find, driver.also.replacement);
        bool is_found = is_sabotaged && replace(copies[i], driver.find, driver.replacement);
        if (is_found && driver.signal_on_sabotage)
            raise(driver.signal_on_sabotage);
        if (is_found && driver.on_sabotage)
            driver.on_sabotage();
    }
    cl_program program =
        REAL(clCreateProgramWithSource)(context, count, (const char **)copies, lengths, code);
    for (cl_uint i = 0; i < count; i++)
        free(copies[i]);
    return marked(program, is_sabotaged);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *states, cl_int *code)
{
    driver.binaries++;
    if (driver.signal_on_binary)
        raise(driver.signal_on_binary);
    return fails() ? refuse(fault(), code)
                   : marked(REAL(clCreateProgramWithBinary)(context, count, devices, sizes,
                                                            binaries, states, code),
                            false);
}

static cl_kernel kernels[1 << 16]; /* those alive, the newest last */
static size_t kernel_count;

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *code)
{
    if (kernel_count == sizeof kernels / sizeof *kernels)
        abort();
    cl_kernel kernel =
        fails() ? refuse(fault(), code) : counted(REAL(clCreateKernel)(program, name, code));
    if (kernel)
        kernels[kernel_count++] = kernel, driver.kernels++;
    return kernel;
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    size_t at = --kernel_count;
    while (kernels[at] != kernel)
        at--, driver.kernels_passed++;
    memmove(&kernels[at], &kernels[at + 1], (kernel_count - at) * sizeof *kernels);
    return driver.objects--, REAL(clReleaseKernel)(kernel);
}

/* ---- Work ------------------------------------------------------------------------------------ */

static bool fits(cl_kernel kernel, size_t group)
{
    cl_ulong local_bytes = 0;
    clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                             &local_bytes, NULL);
    return (!driver.group_size || group <= driver.group_size) &&
           (!driver.local_bytes || local_bytes <= driver.local_bytes);
}

static cl_int drop(cl_command_queue queue, cl_event *event)
{
    cl_context context;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    return event ? clSetUserEventStatus(*event = clCreateUserEvent(context, NULL),
                                        CL_OUT_OF_RESOURCES)
                 : CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *grid, const size_t *group, WAITS)
{
    if (group && !fits(kernel, group[0]))
        abort();
    if (fails() || driver.lost)
        return driver.lost ? CL_OUT_OF_RESOURCES : fault();
    if (group && driver.kernel_group_size && group[0] > driver.kernel_group_size)
        return CL_INVALID_WORK_GROUP_SIZE;
    for (cl_uint i = 0; group && i < dimensions; i++)
        if (grid[i] / group[i] > driver.most_groups)
            driver.most_groups = grid[i] / group[i];
    driver.objects += event != NULL;
    driver.launches++;
    if (++driver.unflushed > driver.most_unflushed)
        driver.most_unflushed = driver.unflushed;
    if (driver.drops_launches)
        return drop(queue, event);
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, grid, group, count, list,
                                        event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, WAITS)
{
    if (fails())
        return fault();
    driver.objects += event != NULL;
    return REAL(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, size, count, list,
                                     event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *host, WAITS)
{
    if (driver.hangs)
        raise(alarm(0) ? SIGALRM : SIGABRT);
    driver.unflushed = 0;
    return fails() ? fault()
                   : REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, host, count,
                                               list, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAITS)
{
    if (driver.opencl_1_1)
        abort();
    driver.objects += event != NULL;
    return REAL(clEnqueueMarkerWithWaitList)(queue, count, list, event);
}

/* PoCL lacks this call of OpenCL 1.1. */
cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *list)
{
    return REAL(clEnqueueMarkerWithWaitList)(queue, count, list, NULL);
}

cl_int clFlush(cl_command_queue queue)
{
    return driver.flushes++, driver.unflushed = 0, REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue)
{
    driver.unflushed = 0;
    cl_int code = REAL(clFinish)(queue);
    return driver.lost ? CL_OUT_OF_RESOURCES : fails() ? fault() : code;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */

/* ---- Allocations, which the linker's --wrap sends here --------------------------------------- */

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define ALLOCATES(function, parameters, arguments)                                                 \
    void *__real_##function parameters;                                                            \
    void *__wrap_##function parameters                                                             \
    {                                                                                              \
        return fails() ? NULL : __real_##function arguments;                                       \
    }

ALLOCATES(malloc, (size_t size), (size))
ALLOCATES(calloc, (size_t count, size_t size), (count, size))
ALLOCATES(realloc, (void *old, size_t size), (old, size))
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

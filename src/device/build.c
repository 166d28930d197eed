#include "device/build.h"

#include "base/sizes.h"
#include "base/store.h"
#include "device/attempts.h"
#include "device/binaries.h"
#include "device/driver.h"

#include <stdlib.h>
#include <string.h>

uint64_t cln_program_key(const cln_programs *programs, const cln_source *source)
{
    uint64_t key = cln_hash(cln_device_fingerprint(programs->device), programs->options,
                            strlen(programs->options) + 1);
    for (cl_uint i = 0; i < source->part_count; i++)
        key = cln_hash_quickly(key, source->parts[i], strlen(source->parts[i]));
    return key;
}

/* The compiler's words on one line, from its first error on. */
static clinear_status quote_compiler(cl_program program, cl_device_id id, clinear_error *error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return CLN_NO_MEMORY(error);
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    char *start = strstr(log, "error");
    while (start && start > log && start[-1] != '\n')
        start--;
    start = start ? start : log;
    for (char *at = start; (at = strpbrk(at, "\n\r\t"));)
        *at = ' ';
    cln_describe(error, CLINEAR_BUILD_FAILED, "the device's compiler says: %s", start);
    free(log);
    return CLINEAR_BUILD_FAILED;
}

cl_int cln_set_arguments(cl_kernel kernel, const cln_source *source, const cl_mem *buffers,
                         const void *values)
{
    static const char zeros[CLN_MAX_VALUES_SIZE];
    cl_int code =
        clSetKernelArg(kernel, source->buffer_count, source->values_size, values ? values : zeros);
    for (cl_uint i = 0; i < source->buffer_count && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    return code;
}

/* A buffer may be NULL, but an image may not. PoCL 3.1 crashes on one that has no buffer beside it.
 */
static cl_int make_stand_ins(const cln_device *device, cl_mem *buffer, cl_mem *image)
{
    cl_int code;
    *buffer = clCreateBuffer(device->cl, CL_MEM_READ_WRITE, sizeof(cl_uint4), NULL, &code);
    if (code == CL_SUCCESS)
        *image = cln_image_over(device, *buffer, &code);
    return code;
}

/* Drivers finish compiling, and find out what a kernel needs, only when it is first launched. Doing
 * that here leaves time to choose another kernel, and leaves nothing for a plan's first run to do.
 */
static cl_int try_launch(const cln_device *device, const cln_source *source, cl_program program)
{
    const size_t groups = (size_t)cln_max(device->properties.quirks.first_groups, 1),
                 size[3] = {source->group_size, cln_source_layers(source), 1},
                 grid[3] = {groups * size[0], size[1], 1};
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, source->entry, &code);
    if (code != CL_SUCCESS)
        return code;
    cl_mem buffers[CLN_MAX_BUFFERS] = {0};
    if (source->image_at)
        code = make_stand_ins(device, &buffers[0], &buffers[source->image_at]);
    if (code == CL_SUCCESS)
        code = cln_set_arguments(kernel, source, buffers, NULL);
    if (code == CL_SUCCESS)
        code =
            clEnqueueNDRangeKernel(device->trial_queue, kernel, 3, NULL, grid, size, 0, NULL, NULL);
    clReleaseKernel(kernel);
    for (cl_uint i = 0; i < source->buffer_count; i++)
        if (buffers[i])
            clReleaseMemObject(buffers[i]);
    return code;
}

static clinear_status build_and_try(const cln_programs *programs, const cln_source *source,
                                    cl_program program, clinear_error *error)
{
    const cln_device *device = programs->device;
    cl_int code =
        clBuildProgram(program, 1, &device->properties.info.id, programs->options, NULL, NULL);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return quote_compiler(program, device->properties.info.id, error);
    clinear_status status = cln_driver(code, "build a kernel", error);
    if (status != CLINEAR_OK) /* drivers reject what they do not know with any code at all */
        return source->may_fail ? error->status = CLINEAR_BUILD_FAILED : status;

    /* A refusal is the program's fault only if the device is otherwise well. */
    code = try_launch(device, source, program);
    CLN_TRY(cln_driver(clFinish(device->trial_queue), "run a kernel", error));
    status = cln_driver(code, "launch a kernel", error);
    return status == CLINEAR_DRIVER_ERROR ? error->status = CLINEAR_BUILD_FAILED : status;
}

/* Releases the program if it fails. */
static clinear_status finish(const cln_programs *programs, const cln_source *source,
                             cl_program program, clinear_error *error)
{
    clinear_status status = build_and_try(programs, source, program, error);
    if (status != CLINEAR_OK)
        clReleaseProgram(program);
    return status;
}

/* A driver that has died on one of its binaries is given no other. NULL if none was loaded. */
static cl_program load(cln_programs *programs, const cln_source *source, uint64_t key)
{
    const cln_device *device = programs->device;
    enum { A_DAY = 24 * 60 * 60 };
    cln_attempt attempt;
    if (!cln_attempt_begin(&attempt, programs->notes_folder, cln_device_fingerprint(device),
                           A_DAY)) {
        cln_log(&device->logger, CLINEAR_LOG_WARNING,
                "keeping no built programs, since a process ended while loading one: to try again, "
                "remove %s",
                attempt.path);
        free(programs->folder);
        programs->folder = NULL;
        return NULL;
    }
    cl_program program = cln_binary_load(device, programs->folder, key);
    if (program && finish(programs, source, program, &(clinear_error){0}) != CLINEAR_OK)
        program = NULL;
    cln_attempt_end(&attempt);
    return program;
}

static clinear_status compile(cln_programs *programs, const cln_source *source, uint64_t key,
                              cl_program *program, clinear_error *error)
{
    const cln_device *device = programs->device;
    cln_log(&device->logger, CLINEAR_LOG_INFO, "building %s", source->title);
    cl_int code;
    *program = clCreateProgramWithSource(device->cl, source->part_count,
                                         (const char **)source->parts, NULL, &code);
    CLN_TRY(cln_driver(code, "create a program", error));
    CLN_TRY(finish(programs, source, *program, error));
    cln_log(&device->logger, CLINEAR_LOG_INFO, "built %s", source->title);
    if (programs->folder && !programs->read_only)
        programs->read_only = !cln_binary_save(device, programs->folder, key, *program);
    return CLINEAR_OK;
}

bool cln_is_first_build(const cln_programs *programs, uint64_t key)
{
    return !(programs->folder && cln_binary_exists(programs->folder, key)) &&
           !cln_has_note(programs->notes_folder, key);
}

clinear_status cln_build(cln_programs *programs, const cln_source *source, cl_program *program,
                         clinear_error *error)
{
    uint64_t key = cln_program_key(programs, source);
    if (programs->folder && (*program = load(programs, source, key))) {
        cln_log(&programs->device->logger, CLINEAR_LOG_INFO, "loaded %s", source->title);
        return CLINEAR_OK;
    }
    cln_attempt attempt;
    if (!cln_attempt_begin(&attempt, programs->notes_folder, key, 0))
        return CLN_FAIL(error, CLINEAR_BUILD_FAILED,
                        "two processes in a row ended while building it: to try again, remove %s",
                        attempt.path);
    clinear_status status = compile(programs, source, key, program, error);
    cln_attempt_end(&attempt);
    return status;
}

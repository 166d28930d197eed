#include "cli/measure/limits.h"

#include "base/sizes.h"
#include "cli/measure/timing.h"

#include <math.h>

enum { QUAD_BYTES = 16, GRID_MULTIPLE = 256, TURNS = 4096 };

static const struct {
    const char *folder, *name, *text;
} probe[] = {
#include "src/cli/sources.inc"
};

typedef struct {
    const cli_limits *limits;
    const cli_matrices *matrices; /* NULL for the arithmetic */
    cl_kernel kernel;
    size_t items; /* in the grid, at most */
    size_t group; /* 0 to let the driver choose */
} launch;

static bool is_cpu(const cli_limits *limits)
{
    return clinear_context_device(limits->context)->kind == CLINEAR_DEVICE_CPU;
}

static cl_int enqueue(const launch *probing, size_t items)
{
    return clEnqueueNDRangeKernel(clinear_context_queue(probing->limits->context), probing->kernel,
                                  1, NULL, &items, probing->group ? &probing->group : NULL, 0, NULL,
                                  NULL);
}

static clinear_status start(void *data, uint64_t turn, clinear_error *error)
{
    const launch *probing = data;
    if (!probing->matrices)
        return cli_driver(enqueue(probing, probing->items), "measure the arithmetic", error);
    clinear_operand w =
        clinear_weights_operand(probing->matrices->at[turn % probing->matrices->count].weights);
    for (const clinear_chunk *chunk = w.chunks; chunk < w.chunks + w.chunk_count; chunk++) {
        cl_uint quads = (cl_uint)(chunk->length / QUAD_BYTES);
        cl_int code = clSetKernelArg(probing->kernel, 0, sizeof chunk->buffer, &chunk->buffer);
        code = code ? code : clSetKernelArg(probing->kernel, 1, sizeof quads, &quads);
        code = code ? code
                    : enqueue(probing, cln_size(cln_min(probing->items,
                                                        cln_round_up(quads + 1, GRID_MULTIPLE))));
        CLI_TRY(cli_driver(code, "measure the memory", error));
    }
    return CLINEAR_OK;
}

static clinear_status wait(void *data, clinear_error *error)
{
    return cli_driver(clFinish(clinear_context_queue(((launch *)data)->limits->context)),
                      "measure a limit", error);
}

static clinear_status time_kernel(launch probing, const char *name, double *microseconds,
                                  clinear_error *error)
{
    const float factor = 0.5F;
    const cl_uint turns = TURNS;
    cl_int code;
    probing.kernel = clCreateKernel(probing.limits->program, name, &code);
    CLI_TRY(cli_driver(code, "create a kernel", error));
    code = clSetKernelArg(probing.kernel, 2, sizeof probing.limits->sink, &probing.limits->sink);
    if (!probing.matrices) {
        code = code ? code : clSetKernelArg(probing.kernel, 0, sizeof factor, &factor);
        code = code ? code : clSetKernelArg(probing.kernel, 1, sizeof turns, &turns);
    }
    clinear_status status = cli_driver(code, "set an argument", error);
    if (status == CLINEAR_OK)
        status = cli_time(&(cli_timed){start, wait, &probing}, microseconds, error);
    clReleaseKernel(probing.kernel);
    return status;
}

/* A GPU has more units than its driver says for as long as twice the work takes hardly longer. */
static clinear_status time_arithmetic(cli_limits *limits, clinear_error *error)
{
    enum { LONG_US = 20000, MOST_UNITS = 1024 };
    bool cpu = is_cpu(limits);
    const double chains = cpu ? 16 * 6 : 4 * 4, least_gain = 1.3;
    for (size_t units = clinear_context_device(limits->context)->compute_units;; units *= 2) {
        launch probing = {limits, .items = units * (cpu ? 256 : 16384), .group = cpu};
        double microseconds;
        CLI_TRY(time_kernel(probing, "multiply_add", &microseconds, error));
        double rate = (double)probing.items * chains * TURNS / microseconds;
        if (rate < least_gain * limits->multiply_adds_per_us)
            return CLINEAR_OK;
        limits->multiply_adds_per_us = rate, limits->compute_units = units;
        if (cpu || microseconds > LONG_US || units >= MOST_UNITS)
            return CLINEAR_OK;
    }
}

clinear_status cli_limits_open(cli_limits *limits, clinear_context *context, clinear_error *error)
{
    *limits = (cli_limits){.context = context};
    const clinear_device_info *device = clinear_context_device(context);
    const char *options = is_cpu(limits) ? "-w -DCPU=1" : "-w";
    const char *text = probe[0].text;
    cl_int code;
    limits->sink = clCreateBuffer(clinear_context_cl(context), CL_MEM_READ_WRITE, sizeof(cl_uint),
                                  NULL, &code);
    CLI_TRY(cli_driver(code, "allocate a buffer", error));
    limits->program = clCreateProgramWithSource(clinear_context_cl(context), 1, &text, NULL, &code);
    code = code ? code : clBuildProgram(limits->program, 1, &device->id, options, NULL, NULL);
    CLI_TRY(cli_driver(code, "build the kernels that measure limits", error));
    return time_arithmetic(limits, error);
}

void cli_limits_close(cli_limits *limits)
{
    if (limits->program)
        clReleaseProgram(limits->program);
    if (limits->sink)
        clReleaseMemObject(limits->sink);
}

/* A file mapped in place need not be aligned for whole quads. */
static bool is_aligned(const cli_matrices *matrices)
{
    for (size_t i = 0; i < matrices->count; i++)
        if ((uintptr_t)matrices->at[i].data % QUAD_BYTES != 0)
            return false;
    return true;
}

clinear_status cli_limits_time_reading(const cli_limits *limits, const cli_matrices *matrices,
                                       double *microseconds, clinear_error *error)
{
    static const size_t cpu_items[] = {1, 4, 16},
                        gpu_items[] = {1024, 2048, 16384}; /* for each compute unit */
    bool cpu = is_cpu(limits);
    *microseconds = INFINITY;
    for (size_t i = 0; i < sizeof cpu_items / sizeof *cpu_items; i++) {
        size_t items = (cpu ? cpu_items : gpu_items)[i] * limits->compute_units;
        launch probing = {limits, matrices, .items = items, .group = cpu};
        double taken;
        CLI_TRY(time_kernel(probing, cpu || !is_aligned(matrices) ? "read_apart" : "read_together",
                            &taken, error));
        *microseconds = fmin(*microseconds, taken);
    }
    return CLINEAR_OK;
}

double cli_limit(const cli_limits *limits, const cli_matrices *matrices, double reading_us,
                 uint64_t m)
{
    return fmax(reading_us, (double)m * (double)matrices->n * (double)matrices->k /
                                limits->multiply_adds_per_us);
}

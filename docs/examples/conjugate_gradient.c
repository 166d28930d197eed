/* Solves A u = b by conjugate gradients, with no read-back until the end. The product is a plan
 * with a condition: once the residual is small, the rounds that are still queued do nothing. */
#include <clinear.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 256, MOST_ROUNDS = 100 };

/* All of a round but q = A p. One work-item will do for so short a vector. */
static const char *update_source =
    "kernel void update(global float *u, global float *r, global float *p, global const float *q,\n"
    "                   global uint *state, uint n) {\n"
    "    if (!state[0]) return;\n"
    "    float before = 0, curvature = 0, after = 0;\n"
    "    for (uint i = 0; i < n; i++) before += r[i] * r[i], curvature += p[i] * q[i];\n"
    "    for (uint i = 0; i < n; i++) {\n"
    "        u[i] += before / curvature * p[i];\n"
    "        r[i] -= before / curvature * q[i];\n"
    "        after += r[i] * r[i];\n"
    "    }\n"
    "    for (uint i = 0; i < n; i++) p[i] = r[i] + after / before * p[i];\n"
    "    state[0] = after > 1e-10f;\n"
    "    state[1]++;\n"
    "}\n";

static clinear_error error = {.message = "an OpenCL call failed"};

static void require(long status)
{
    if (status != 0) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static cl_mem copy_of(clinear_context *context, void *data, size_t size)
{
    cl_int code;
    cl_mem buffer =
        clCreateBuffer(clinear_context_cl(context), CL_MEM_COPY_HOST_PTR, size, data, &code);
    require(code);
    return buffer;
}

static cl_kernel build_update(clinear_context *context, const cl_mem buffers[5])
{
    cl_program program =
        clCreateProgramWithSource(clinear_context_cl(context), 1, &update_source, NULL, NULL);
    require(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "update", NULL);
    clReleaseProgram(program);
    for (cl_uint i = 0; i < 5; i++)
        require(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    require(clSetKernelArg(kernel, 5, sizeof(cl_uint), &(cl_uint){N}));
    return kernel;
}

int main(void)
{
    static float a[N][N], b[N], u[N];
    cl_uint state[2] = {1, 0}; /* whether to go on, and the rounds so far */
    for (int i = 0; i < N; i++) {
        b[i] = (float)(i % 7 - 3);
        for (int j = 0; j < N; j++)
            a[i][j] = 1.0F / (float)(1 + abs(i - j));
    }

    clinear_context *context;
    clinear_weights *matrix;
    require(clinear_open(NULL, &context, &error));
    require(clinear_weights_load(context, CLINEAR_F32, a, N, N, 0, &matrix, &error));
    enum { U, R, P, Q, STATE, BUFFERS };
    const cl_mem buffers[BUFFERS] = {copy_of(context, u, sizeof u), copy_of(context, b, sizeof b),
                                     copy_of(context, b, sizeof b), copy_of(context, u, sizeof u),
                                     copy_of(context, state, sizeof state)};
    cl_kernel update = build_update(context, buffers);

    const clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = 1,
        .n = N,
        .k = N,
        .x.buffer = buffers[P],
        .w = clinear_weights_operand(matrix),
        .y.buffer = buffers[Q],
        .condition = buffers[STATE],
    };
    clinear_plan *product;
    require(clinear_plan_create(context, &desc, &product, &error));
    cl_command_queue queue = clinear_context_queue(context);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        require(clinear_plan_enqueue(product, queue, 0, NULL, NULL, &error));
        require(clEnqueueNDRangeKernel(queue, update, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    }
    require(clEnqueueReadBuffer(queue, buffers[U], CL_TRUE, 0, sizeof u, u, 0, NULL, NULL));
    require(
        clEnqueueReadBuffer(queue, buffers[STATE], CL_TRUE, 0, sizeof state, state, 0, NULL, NULL));

    double residual = 0;
    for (int i = 0; i < N; i++) {
        double difference = b[i];
        for (int j = 0; j < N; j++)
            difference -= (double)a[i][j] * u[j];
        residual += difference * difference;
    }
    printf("stopped after %u rounds, with a residual of %.1e\n", state[1], sqrt(residual));

    clReleaseKernel(update);
    for (int i = 0; i < BUFFERS; i++)
        clReleaseMemObject(buffers[i]);
    clinear_plan_free(product);
    clinear_weights_free(matrix);
    clinear_close(context);
    return state[1] < MOST_ROUNDS && sqrt(residual) < 1e-3 ? EXIT_SUCCESS : EXIT_FAILURE;
}

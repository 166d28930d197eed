/* latency
 *
 * The host's costs: from the driver's own start-up to a first result, and of planning and
 * enqueueing beside a bare launch. Run it twice for the figures with a warm cache. */
#include "cli/measure/timing.h"

#include <clinear.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { SIDE = 576, CALLS = 200, ROUNDS = 25 };

static clinear_error error;
static clinear_context *context;
static clinear_plan_desc desc = {.size = sizeof desc, .m = 1, .n = SIDE, .k = SIDE};
static clinear_plan *plan;
static cl_kernel bare;

static void require(bool condition)
{
    if (!condition) {
        fprintf(stderr, "latency: failed. %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* What any program pays: a context, a queue, and one transfer. */
static cl_command_queue start_driver(void)
{
    clinear_devices *devices;
    size_t index = 0;
    require(!clinear_devices_list(&devices, &error) &&
            !clinear_devices_choose(devices, NULL, &index, &error));
    cl_device_id id = clinear_devices_at(devices, index)->id;
    clinear_devices_free(devices);
    cl_context cl = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(cl, id, 0, NULL);
    desc.x.buffer = clCreateBuffer(cl, 0, SIDE * sizeof(float), NULL, NULL);
    desc.y.buffer = clCreateBuffer(cl, 0, SIDE * sizeof(float), NULL, NULL);
    require(!clEnqueueWriteBuffer(queue, desc.x.buffer, CL_TRUE, 0, SIDE * sizeof(float),
                                  (float[SIDE]){0}, 0, NULL, NULL));
    return queue;
}

static void enqueue_bare(void)
{
    const size_t one = 1;
    require(!clEnqueueNDRangeKernel(clinear_context_queue(context), bare, 1, NULL, &one, &one, 0,
                                    NULL, NULL));
}

static void enqueue_plan(void)
{
    require(!clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
}

static void make_plan(void)
{
    clinear_plan_free(plan);
    require(!clinear_plan_create(context, &desc, &plan, &error));
}

/* The queue is held shut meanwhile, so that a CPU device does not compete with the host. */
static double least_host_us(void (*call)(void))
{
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        bool cpu = clinear_context_device(context)->kind == CLINEAR_DEVICE_CPU;
        cl_event gate = clCreateUserEvent(clinear_context_cl(context), NULL);
        require(!cpu ||
                !clEnqueueMarkerWithWaitList(clinear_context_queue(context), 1, &gate, NULL));
        double start = cln_seconds();
        for (int i = 0; i < CALLS; i++)
            call();
        least = fmin(least, (cln_seconds() - start) * 1e6 / CALLS);
        require(!clSetUserEventStatus(gate, CL_COMPLETE) &&
                !clFinish(clinear_context_queue(context)));
        clReleaseEvent(gate);
    }
    return least;
}

int main(void)
{
    static uint8_t w[SIDE * SIDE / 32 * 34];
    static float x[SIDE], y[SIDE];
    clinear_weights *weights = NULL;
    double start = cln_seconds();
    cl_command_queue queue = start_driver();
    double started = cln_seconds();
    require(!clinear_open(&(clinear_options){.size = sizeof(clinear_options), .queue = queue},
                          &context, &error) &&
            !clinear_weights_load(context, CLINEAR_Q8_0, w, SIDE, SIDE, 0, &weights, &error) &&
            !clinear_apply(weights, x, 1, y, NULL, &error));
    printf("%s\ndriver's start-up  %8.1f ms\nthen first result  %8.1f ms\n",
           clinear_context_device(context)->name, (started - start) * 1e3,
           (cln_seconds() - started) * 1e3);

    /* The bare kernel takes the same three buffers. */
    const char *text = "kernel void bare(global uint *x, global uint *w, global uint *y) {}";
    cl_program program =
        clCreateProgramWithSource(clinear_context_cl(context), 1, &text, NULL, NULL);
    require(!clBuildProgram(program, 0, NULL, "", NULL, NULL) &&
            (bare = clCreateKernel(program, "bare", NULL)));
    desc.w = clinear_weights_operand(weights);
    const cl_mem buffers[] = {desc.x.buffer, desc.w.chunks[0].buffer, desc.y.buffer};
    for (cl_uint i = 0; i < 3; i++)
        require(!clSetKernelArg(bare, i, sizeof buffers[i], &buffers[i]));
    printf("making a plan      %8.2f us\n", least_host_us(make_plan));
    printf("enqueueing it      %8.2f us\n", least_host_us(enqueue_plan));
    printf("a bare launch      %8.2f us\n", least_host_us(enqueue_bare));
    return EXIT_SUCCESS;
}

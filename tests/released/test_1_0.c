/* A program written against the headers of release 1.0, which are kept beside it, and linked with
 * today's shared library. */
#include "released/1.0/clinear.h"
#include "released/1.0/clinear_gguf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static clinear_error error;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "%s is not as in 1.0. %s\n", what, error.message);
        exit(EXIT_FAILURE);
    }
}

static void read_a_model(void)
{
    char path[4096];
    clinear_gguf *gguf;
    const clinear_tensor *tensor;
    snprintf(path, sizeof path, "%s/tests/files/decode_fixture.gguf", getenv("srcdir"));
    require(!clinear_gguf_open(path, &gguf, &error) &&
                !clinear_gguf_find(gguf, "Q8_0", &tensor, &error),
            "opening");
    require(tensor->type == CLINEAR_Q8_0 && tensor->bytes == tensor->k / 32 * 34, "a tensor");
    clinear_gguf_close(gguf);
}

/* What follows the descriptor is no part of it, whether its size is given or left at 0. */
static void run_a_plan(clinear_context *context, const clinear_weights *weights, size_t size)
{
    float x[] = {5, 6}, y[] = {1, 1};
    cl_mem in =
               clCreateBuffer(clinear_context_cl(context), CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL),
           out =
               clCreateBuffer(clinear_context_cl(context), CL_MEM_COPY_HOST_PTR, sizeof y, y, NULL);
    clinear_plan_desc descs[2];
    memset(descs, 0xff, sizeof descs);
    descs[0] = (clinear_plan_desc){size,
                                   1,
                                   2,
                                   2,
                                   .x.buffer = in,
                                   .w = clinear_weights_operand(weights),
                                   .y.buffer = out,
                                   .beta = 2,
                                   .bias.buffer = in,
                                   .kernel = "simple"};
    clinear_plan *plan;
    require(!clinear_plan_create(context, descs, &plan, &error) &&
                !clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error),
            "planning");
    clEnqueueReadBuffer(clinear_context_queue(context), out, CL_TRUE, 0, sizeof y, y, 0, NULL,
                        NULL);
    require(y[0] == 24 && y[1] == 47 && clinear_plan_launches(plan) == 1, "a plan's result");
    clinear_plan_free(plan);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
}

int main(void)
{
    const float w[] = {1, 2, 3, 4}, x[] = {5, 6};
    float y[2] = {0};
    clinear_context *context;
    clinear_weights *weights;
    const clinear_apply_options options = {sizeof options, x, "simple", CLINEAR_IDENTITY,
                                           CLINEAR_FAST};
    require(!clinear_open(&(clinear_options){sizeof(clinear_options), .flags = CLINEAR_NO_TUNING},
                          &context, &error) &&
                !clinear_weights_load(context, CLINEAR_F32, w, 2, 2, 0, &weights, &error) &&
                !clinear_apply(weights, x, 1, y, &options, &error),
            "applying");
    require(y[0] == 22 && y[1] == 45, "apply's result");
    run_a_plan(context, weights, 0);
    run_a_plan(context, weights, sizeof(clinear_plan_desc));
    clinear_weights_free(weights);
    clinear_close(context);
    read_a_model();
    return EXIT_SUCCESS;
}

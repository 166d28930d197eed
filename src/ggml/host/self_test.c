/* self-test PLUGIN FOLDER...
 *
 * Runs a layer of a model on the plug-in, and on the CPU backend, which may be in one of the
 * folders. It reads none of ggml's structs, since they are what is on trial. */
#include <ggml-alloc.h>
#include <ggml-backend.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEAD = 64, HEADS = 2, WIDTH = HEAD * HEADS, TOKENS = 2, CELLS = 256, MOST_NODES = 64 };

typedef struct ggml_tensor *tensor;

static _Noreturn void fail(const char *reason)
{
    fprintf(stderr, "self-test: %s\n", reason);
    exit(EXIT_FAILURE);
}

/* Both backends get the same values. */
static void fill(tensor target, enum ggml_type type, int64_t width, float size)
{
    static float values[CELLS * WIDTH];
    static char bytes[sizeof values];
    int64_t count = ggml_nelements(target);
    uint32_t state = (uint32_t)count;
    for (int64_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = size * ((float)(state >> 16) / 32768 - 1);
    }
    ggml_quantize_chunk(type, values, bytes, 0, count / width, width, NULL);
    ggml_backend_tensor_set(target, bytes, 0, ggml_nbytes(target));
}

typedef struct {
    tensor x, norm, weights, cache, mask, positions, cells;
} inputs;

static tensor build_layer(struct ggml_context *in, struct ggml_cgraph *graph, const inputs *of)
{
    tensor normed = ggml_mul(in, ggml_rms_norm(in, of->x, 1e-5F), of->norm),
           heads = ggml_reshape_3d(in, ggml_mul_mat(in, of->weights, normed), HEAD, HEADS, TOKENS),
           turned = ggml_rope(in, heads, of->positions, HEAD, 0);
    ggml_build_forward_expand(
        graph, ggml_set_rows(in, of->cache, ggml_reshape_2d(in, turned, WIDTH, TOKENS), of->cells));
    tensor cached =
               ggml_permute(in, ggml_reshape_3d(in, of->cache, HEAD, HEADS, CELLS), 0, 2, 1, 3),
           attended = ggml_flash_attn_ext(in, ggml_permute(in, turned, 0, 2, 1, 3), cached, cached,
                                          of->mask, 0.125F, 0, 0),
           sum = ggml_add(in, ggml_reshape_2d(in, attended, WIDTH, TOKENS), of->x),
           result = ggml_swiglu_split(in, sum, normed);
    ggml_set_output(result);
    ggml_build_forward_expand(graph, result);
    return result;
}

static void set_inputs(const inputs *of)
{
    fill(of->x, GGML_TYPE_F32, WIDTH, 1), fill(of->norm, GGML_TYPE_F32, WIDTH, 1);
    fill(of->weights, GGML_TYPE_Q8_0, WIDTH, 0.2F), fill(of->cache, GGML_TYPE_F16, WIDTH, 1);
    fill(of->mask, GGML_TYPE_F16, CELLS, 2);
    ggml_backend_tensor_set(of->positions, (int32_t[TOKENS]){3, 70}, 0, sizeof(int32_t[TOKENS]));
    ggml_backend_tensor_set(of->cells, (int64_t[TOKENS]){9, 200}, 0, sizeof(int64_t[TOKENS]));
}

/* As llama.cpp does: with the scheduler, and the CPU as the last backend. */
static void run_layer(ggml_backend_t *backends, int count, float *results)
{
    const struct ggml_init_params room = {.mem_size = 1 << 20, .no_alloc = true};
    struct ggml_context *kept = ggml_init(room), *passing = ggml_init(room);
    const inputs of = {ggml_new_tensor_2d(kept, GGML_TYPE_F32, WIDTH, TOKENS),
                       ggml_new_tensor_1d(kept, GGML_TYPE_F32, WIDTH),
                       ggml_new_tensor_2d(kept, GGML_TYPE_Q8_0, WIDTH, WIDTH),
                       ggml_new_tensor_2d(kept, GGML_TYPE_F16, WIDTH, CELLS),
                       ggml_new_tensor_2d(kept, GGML_TYPE_F16, CELLS, TOKENS),
                       ggml_new_tensor_1d(kept, GGML_TYPE_I32, TOKENS),
                       ggml_new_tensor_1d(kept, GGML_TYPE_I64, TOKENS)};
    ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(kept, backends[0]);
    if (!buffer)
        fail("the device gives no memory");
    set_inputs(&of);
    struct ggml_cgraph *graph = ggml_new_graph_custom(passing, MOST_NODES, false);
    tensor result = build_layer(passing, graph, &of);
    ggml_backend_sched_t scheduler =
        ggml_backend_sched_new(backends, NULL, count, MOST_NODES, false, true);
    if (ggml_backend_sched_graph_compute(scheduler, graph) != GGML_STATUS_SUCCESS)
        fail("the layer does not run");
    if (ggml_backend_sched_get_tensor_backend(scheduler, result) != backends[0])
        fail("the layer has left the device");
    ggml_backend_tensor_get(result, results, 0, ggml_nbytes(result));
    ggml_backend_sched_free(scheduler);
    ggml_backend_buffer_free(buffer);
    ggml_free(kept), ggml_free(passing);
}

static ggml_backend_t open_cpu(char **folders)
{
    if (!ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU))
        ggml_backend_load_all();
    for (; *folders && !ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU); folders++)
        ggml_backend_load_all_from_path(*folders);
    return ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, NULL);
}

int main(int argc, char **argv)
{
    ggml_backend_t backends[] = {NULL, argc > 1 ? open_cpu(argv + 2) : NULL};
    if (!backends[1])
        fail("this ggml has no CPU backend");
    ggml_backend_reg_t registry = ggml_backend_load(argv[1]);
    if (!registry)
        fail("this ggml does not take the plug-in");
    ggml_backend_dev_t device = ggml_backend_reg_dev_get(registry, 0);
    if (!(backends[0] = ggml_backend_dev_init(device, NULL)))
        fail("the device does not open");

    float got[WIDTH * TOKENS], wanted[WIDTH * TOKENS];
    run_layer(backends, 2, got), run_layer(backends + 1, 1, wanted);
    double distance = 0, length = 0;
    for (size_t i = 0; i < sizeof got / sizeof *got; i++)
        distance += pow(got[i] - wanted[i], 2), length += pow(wanted[i], 2);
    if (!(sqrt(distance) < 0.02 * sqrt(length)))
        fail("the results differ from the CPU's");
    ggml_backend_free(backends[0]), ggml_backend_free(backends[1]);
    fprintf(stderr, "The self-test passes on %s: a layer is within %.1e of the CPU's.\n",
            ggml_backend_dev_description(device), sqrt(distance / length));
    return EXIT_SUCCESS;
}

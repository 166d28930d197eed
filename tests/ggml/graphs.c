/* A ck_assert allocates even when it holds, so none stands where the double may fail allocations.
 */
#include "ggml/graphs.h"

#include "driver/double.h"
#include "format/random.h"
#include "ggml/rig.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { CONTEXT_BYTES = 1 << 20, INTEGER_STEP = 3 };

struct ggml_tensor *add_source(test_graph *graph, struct ggml_tensor *tensor)
{
    assert(graph->source_count < MOST_SOURCES);
    return graph->sources[graph->source_count++] = tensor;
}

struct ggml_tensor *add_weights(test_graph *graph, enum ggml_type type, int64_t k, int64_t n)
{
    return add_source(graph, ggml_new_tensor_2d(graph->weights, type, k, n));
}

struct ggml_tensor *add_input(test_graph *graph, enum ggml_type type, int64_t k, int64_t n)
{
    struct ggml_tensor *input = ggml_new_tensor_2d(graph->nodes, type, k, n);
    ggml_set_input(input);
    return add_source(graph, input);
}

struct ggml_tensor *as_indices(test_graph *graph, struct ggml_tensor *last, int limit)
{
    graph->limits[graph->source_count - 1] = limit;
    return last;
}

struct ggml_tensor *times_weights(test_graph *graph, struct ggml_tensor *x, int64_t n)
{
    return ggml_mul_mat(graph->nodes, add_weights(graph, GGML_TYPE_F32, x->ne[0], n), x);
}

static void halve(struct ggml_tensor *to, const struct ggml_tensor *from, int thread, int threads,
                  void *data)
{
    (void)data;
    for (int64_t i = thread; i < ggml_nelements(to); i += threads)
        ((float *)to->data)[i] = ((const float *)from->data)[i] / 2;
}

struct ggml_tensor *only_for_cpu(test_graph *graph, struct ggml_tensor *x, bool in_place)
{
    assert(ggml_is_contiguous(x));
    return (in_place ? ggml_map_custom1_inplace : ggml_map_custom1)(graph->nodes, x, halve, 1,
                                                                    NULL);
}

struct ggml_tensor *add_step(test_graph *graph, struct ggml_tensor *node)
{
    ggml_build_forward_expand(graph->graph, node);
    return node;
}

struct ggml_tensor *add_result(test_graph *graph, struct ggml_tensor *node)
{
    assert(graph->result_count < MOST_RESULTS);
    ggml_set_output(node);
    if (node->view_src)
        ggml_set_output(node->view_src);
    return graph->results[graph->result_count++] = add_step(graph, node);
}

ggml_backend_dev_t cpu_device(void)
{
    return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
}

static bool place_weights(struct ggml_context *weights, ggml_backend_t backend,
                          ggml_backend_buffer_t *buffer)
{
    if (!ggml_get_first_tensor(weights))
        return true;
    if ((*buffer = ggml_backend_alloc_ctx_tensors(weights, backend)))
        ggml_backend_buffer_set_usage(*buffer, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    return *buffer;
}

static bool place_nodes(test_graph *graph, ggml_backend_dev_t device)
{
    if (graph->is_scheduled && device != cpu_device()) {
        graph->scheduler = ggml_backend_sched_new((ggml_backend_t[]){graph->backend, graph->cpu},
                                                  NULL, 2, GGML_DEFAULT_GRAPH_SIZE, false, true);
        return ggml_backend_sched_alloc_graph(graph->scheduler, graph->graph);
    }
    graph->allocator = ggml_gallocr_new(ggml_backend_dev_buffer_type(device));
    return ggml_gallocr_reserve(graph->allocator, graph->graph) &&
           ggml_gallocr_alloc_graph(graph->allocator, graph->graph);
}

static ggml_backend_t start_backend(ggml_backend_dev_t device)
{
    ggml_backend_t backend = ggml_backend_dev_init(device, NULL);
    ggml_backend_set_n_threads_t set_threads =
        (ggml_backend_set_n_threads_t)ggml_backend_reg_get_proc_address(
            ggml_backend_dev_backend_reg(device), "ggml_backend_set_n_threads");
    if (set_threads)
        set_threads(backend, 1);
    return backend;
}

bool open_graph(test_graph *graph, ggml_backend_dev_t device, graph_writer *write, int variant)
{
    const struct ggml_init_params params = {.mem_size = CONTEXT_BYTES, .no_alloc = true};
    *graph = (test_graph){.nodes = ggml_init(params),
                          .weights = ggml_init(params),
                          .host_weights = ggml_init(params),
                          .variant = variant,
                          .tolerance = 4e-3, /* the CPU adds up attention in f16 */
                          .cpu = start_backend(cpu_device())};
    graph->graph = ggml_new_graph(graph->nodes);
    write(graph, variant);
    return (graph->backend = start_backend(device)) &&
           place_weights(graph->weights, graph->backend, &graph->buffer) &&
           place_weights(graph->host_weights, graph->cpu, &graph->host_buffer) &&
           place_nodes(graph, device);
}

void close_graph(test_graph *graph)
{
    ggml_backend_sched_free(graph->scheduler);
    ggml_gallocr_free(graph->allocator);
    ggml_backend_buffer_free(graph->buffer);
    ggml_backend_buffer_free(graph->host_buffer);
    ggml_backend_free(graph->backend);
    ggml_backend_free(graph->cpu);
    ggml_free(graph->host_weights);
    ggml_free(graph->weights);
    ggml_free(graph->nodes);
}

/* The test's own allocations are not among those that the double may fail. */
static void *allocate(size_t bytes)
{
    return reallocarray(NULL, bytes, 1);
}

static void fill_integers(const struct ggml_tensor *tensor, int limit, random_state *random,
                          void *bytes)
{
    for (int64_t i = 0, value = 0; i < ggml_nelements(tensor); i++) {
        value = !limit              ? INTEGER_STEP * i + 1
                : i % tensor->ne[0] ? (value + 1) % limit
                                    : (int64_t)random_below(random, (uint64_t)limit);
        if (tensor->type == GGML_TYPE_I64)
            ((int64_t *)bytes)[i] = value;
        else
            ((int32_t *)bytes)[i] = (int32_t)value;
    }
}

static void fill_floats(const struct ggml_tensor *tensor, random_state *random, void *bytes)
{
    int64_t count = ggml_nelements(tensor);
    float *values = allocate((size_t)count * sizeof(float));
    float size = ggml_is_vector(tensor) ? 1 : 2 / sqrtf((float)tensor->ne[0]);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_float(random) * size;
    ggml_quantize_chunk(tensor->type, values, bytes, 0, ggml_nrows(tensor), tensor->ne[0], NULL);
    free(values);
}

static void fill_blocks(const struct ggml_tensor *tensor, random_state *random, void *bytes)
{
    uint64_t seed = random_below(random, UINT32_MAX);
    cln_random_blocks(cln_format_of(tensor->type),
                      ggml_nbytes(tensor) / ggml_type_size(tensor->type), &seed, bytes);
}

enum ggml_status run_graph(test_graph *graph, uint64_t seed)
{
    random_state random = {seed};
    for (size_t i = 0; i < graph->source_count; i++) {
        struct ggml_tensor *tensor = graph->sources[i];
        void *bytes = allocate(ggml_nbytes(tensor));
        const cln_format *format = cln_format_of(tensor->type);
        if (tensor->type == GGML_TYPE_I32 || tensor->type == GGML_TYPE_I64)
            fill_integers(tensor, graph->limits[i], &random, bytes);
        else if (format && format->book) /* which ggml takes seconds to encode for */
            fill_blocks(tensor, &random, bytes);
        else
            fill_floats(tensor, &random, bytes);
        if (tensor->buffer) /* or no node reads it */
            ggml_backend_tensor_set(tensor, bytes, 0, ggml_nbytes(tensor));
        free(bytes);
    }
    return graph->scheduler ? ggml_backend_sched_graph_compute(graph->scheduler, graph->graph)
                            : ggml_backend_graph_compute(graph->backend, graph->graph);
}

static float *values_of(const struct ggml_tensor *result)
{
    assert(ggml_is_contiguous(result));
    void *bytes = allocate(ggml_nbytes(result));
    ggml_backend_tensor_get(result, bytes, 0, ggml_nbytes(result));
    if (result->type == GGML_TYPE_F32)
        return bytes;
    float *values = allocate((size_t)ggml_nelements(result) * sizeof(float));
    ggml_get_type_traits(result->type)->to_float(bytes, values, ggml_nelements(result));
    free(bytes);
    return values;
}

void assert_graphs_agree(test_graph *ours, test_graph *oracle, uint64_t seed)
{
    ck_assert_msg(run_graph(ours, seed) == GGML_STATUS_SUCCESS, "%s", rig_last_words());
    ck_assert_int_eq(run_graph(oracle, seed), GGML_STATUS_SUCCESS);
    for (size_t i = 0; i < ours->result_count; i++) {
        float *got = values_of(ours->results[i]), *wanted = values_of(oracle->results[i]);
        size_t width = (size_t)ours->results[i]->ne[0];
        for (size_t row = 0; row < (size_t)ggml_nrows(ours->results[i]); row++) {
            double distance = rig_distance(got + row * width, wanted + row * width, width);
            if (!(distance < ours->tolerance))
                ck_abort_msg("variant %d: row %zu of result %zu is off by %g", ours->variant, row,
                             i, distance);
        }
        free(got);
        free(wanted);
    }
}

size_t assert_runs_right(ggml_backend_dev_t device, graph_writer *write, int variant)
{
    test_graph ours, oracle;
    ck_assert_msg(open_graph(&ours, device, write, variant), "%s", rig_last_words());
    ck_assert(open_graph(&oracle, cpu_device(), write, variant));
    assert_graphs_agree(&ours, &oracle, 1);
    size_t launches = driver.launches;
    assert_graphs_agree(&ours, &oracle, 2);
    launches = driver.launches - launches;
    close_graph(&ours);
    close_graph(&oracle);
    return launches;
}

/* ---- A layer --------------------------------------------------------------------------------- */

enum {
    HEAD = 32,
    HEADS = 2,
    WIDTH = HEAD * HEADS,
    HIDDEN = 32,
    CELLS = 300,
    EXPERTS = 3,
    PICKS = 2
};

static struct ggml_tensor *normed(test_graph *graph, struct ggml_tensor *x)
{
    return ggml_mul(graph->nodes, ggml_rms_norm(graph->nodes, x, 1e-5F),
                    add_weights(graph, GGML_TYPE_F32, WIDTH, 1));
}

static struct ggml_tensor *cached(test_graph *graph, struct ggml_tensor *heads,
                                  struct ggml_tensor *cells)
{
    struct ggml_tensor *cache = add_weights(graph, GGML_TYPE_F16, HEAD, CELLS);
    add_step(graph, ggml_set_rows(graph->nodes, cache,
                                  ggml_reshape_2d(graph->nodes, heads, HEAD, cells->ne[0]), cells));
    return cache;
}

static struct ggml_tensor *attended(test_graph *graph, struct ggml_tensor *x)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t tokens = x->ne[1];
    struct ggml_tensor *positions = add_input(graph, GGML_TYPE_I32, tokens, 1), *heads[3];
    for (int i = 0; i < 3; i++) {
        int64_t count = i == 0 ? HEADS : 1;
        heads[i] =
            ggml_reshape_3d(nodes, times_weights(graph, x, count * HEAD), HEAD, count, tokens);
        heads[i] =
            add_step(graph, i < 2 ? ggml_rope(nodes, heads[i], positions, HEAD, 0) : heads[i]);
    }
    struct ggml_tensor *k = cached(graph, heads[1], positions),
                       *v = cached(graph, heads[2], positions);
    struct ggml_tensor *result =
        ggml_flash_attn_ext(nodes, ggml_permute(nodes, heads[0], 0, 2, 1, 3), k, v,
                            add_input(graph, GGML_TYPE_F16, CELLS, tokens), 4, 0, 0);
    return times_weights(graph, ggml_reshape_2d(nodes, result, WIDTH, tokens), WIDTH);
}

static struct ggml_tensor *routed(test_graph *graph, struct ggml_tensor *x, int64_t n,
                                  struct ggml_tensor *ids)
{
    struct ggml_tensor *stack = add_weights(graph, GGML_TYPE_F32, x->ne[0], n * EXPERTS);
    return ggml_mul_mat_id(graph->nodes, ggml_reshape_3d(graph->nodes, stack, x->ne[0], n, EXPERTS),
                           x, ids);
}

void write_layer(test_graph *graph, int tokens)
{
    struct ggml_context *nodes = graph->nodes;
    struct ggml_tensor *x = add_input(graph, GGML_TYPE_F32, WIDTH, tokens);
    struct ggml_tensor *ids = add_step(
        graph,
        ggml_argsort_top_k(nodes, ggml_soft_max(nodes, times_weights(graph, x, EXPERTS)), PICKS));
    x = normed(graph, ggml_add(nodes, attended(graph, normed(graph, x)), x));
    x = ggml_reshape_3d(nodes, x, WIDTH, 1, tokens);
    struct ggml_tensor *gate = routed(graph, x, HIDDEN, ids), *up = routed(graph, x, HIDDEN, ids);
    add_result(graph, routed(graph, ggml_swiglu_split(nodes, gate, up), WIDTH, ids));
}

#include "ggml/rig.h"

#include "support/random.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PLUGIN, CPU, BACKENDS };
enum { MAX_BUFFERS = 64, GRAPH_SIZE = 64, LOG_SIZE = 1 << 16, PROBE_ROWS = 512, THREADS = 2 };

char rig_log[LOG_SIZE];
struct ggml_context *rig_nodes;

static ggml_backend_reg_t registry;
static ggml_backend_t backends[BACKENDS];
static ggml_backend_sched_t scheduler;
static ggml_backend_buffer_t buffers[MAX_BUFFERS];
static size_t buffer_count;
static random_state rng;

static void keep_log(enum ggml_log_level level, const char *text, void *data)
{
    (void)level, (void)data;
    size_t length = strlen(rig_log);
    snprintf(rig_log + length, sizeof rig_log - length, "%s", text);
}

void rig_set_up(void)
{
    unsetenv("GGML_BACKEND_PATH");
    unsetenv("CLINEAR_MEMORY_MIB");
    ggml_log_set(keep_log, NULL);
    rig_nodes = ggml_init((struct ggml_init_params){.mem_size = 1 << 22, .no_alloc = true});
}

void rig_tear_down(void)
{
    ggml_backend_sched_free(scheduler);
    for (size_t i = 0; i < BACKENDS; i++)
        ggml_backend_free(backends[i]);
    while (buffer_count > 0)
        ggml_backend_buffer_free(buffers[--buffer_count]);
    ggml_free(rig_nodes);
}

bool rig_try_load(void)
{
    registry = ggml_backend_load(PLUGIN_PATH);
    return registry != NULL;
}

void rig_start(void)
{
    setenv("CLINEAR_DEVICE", "0", false);
    ggml_backend_load_all();
    ck_assert_msg(rig_try_load(), "%s", rig_log);
    backends[PLUGIN] = ggml_backend_dev_init(ggml_backend_reg_dev_get(registry, 0), NULL);
    backends[CPU] = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, NULL);
    ck_assert_msg(backends[PLUGIN] && backends[CPU], "%s", rig_log);
    ggml_backend_set_n_threads_t set_threads =
        (ggml_backend_set_n_threads_t)ggml_backend_reg_get_proc_address(
            registry, "ggml_backend_set_n_threads");
    set_threads(backends[PLUGIN], THREADS);
    scheduler = ggml_backend_sched_new(backends, NULL, BACKENDS, GRAPH_SIZE, false, true);
}

ggml_backend_buffer_type_t rig_weights_type(void)
{
    return ggml_backend_dev_buffer_type(ggml_backend_reg_dev_get(registry, 0));
}

/* ---- Tensors --------------------------------------------------------------------------------- */

/* The tensor does not start its buffer, so that a lost offset shows. */
static void place(struct ggml_tensor *tensor, ggml_backend_buffer_type_t type, const void *data)
{
    size_t gap = ggml_backend_buft_get_alignment(type), bytes = ggml_nbytes(tensor);
    ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(type, 2 * gap + bytes);
    ck_assert(buffer && buffer_count < MAX_BUFFERS);
    buffers[buffer_count++] = buffer;
    ggml_backend_tensor_alloc(buffer, tensor, (char *)ggml_backend_buffer_get_base(buffer) + gap);
    ggml_backend_tensor_set(tensor, data, 0, bytes);
}

struct ggml_tensor *rig_add_floats(int64_t k, int64_t rows, int64_t matrices)
{
    struct ggml_tensor *tensor = ggml_new_tensor_3d(rig_nodes, GGML_TYPE_F32, k, rows, matrices);
    float *values = malloc(ggml_nbytes(tensor) + 1);
    for (int64_t i = 0; i < ggml_nelements(tensor); i++)
        values[i] = random_float(&rng);
    place(tensor, ggml_backend_cpu_buffer_type(), values);
    free(values);
    return tensor;
}

rig_weights rig_add_weights(enum ggml_type type, int64_t k, int64_t n, int64_t experts)
{
    rig_weights w = {ggml_new_tensor_3d(rig_nodes, type, k, n, experts),
                     rig_add_floats(k, n, experts)};
    void *blocks = malloc(ggml_nbytes(w.ours));
    ggml_quantize_chunk(type, w.twin->data, blocks, 0, n * experts, k, NULL);
    if (type != GGML_TYPE_F32)
        ggml_get_type_traits(type)->to_float(blocks, w.twin->data, ggml_nelements(w.twin));
    place(w.ours, rig_weights_type(), blocks);
    ggml_backend_buffer_set_usage(w.ours->buffer, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    free(blocks);
    return w;
}

/* A token picks no expert twice, which ggml's CPU code relies on. */
struct ggml_tensor *rig_add_picks(int64_t experts, int64_t picks, int64_t tokens)
{
    struct ggml_tensor *ranks = ggml_new_tensor_2d(rig_nodes, GGML_TYPE_I32, experts, tokens);
    int32_t *values = malloc(ggml_nbytes(ranks));
    for (int64_t token = 0; token < tokens; token++) {
        int64_t first = (int64_t)random_below(&rng, (uint64_t)experts);
        for (int64_t i = 0; i < experts; i++)
            values[token * experts + i] = (int32_t)((first + experts - i) % experts);
    }
    place(ranks, ggml_backend_cpu_buffer_type(), values);
    free(values);
    return ggml_view_2d(rig_nodes, ranks, picks, tokens, ranks->nb[1], 0);
}

bool rig_propose(const char *name, enum ggml_type type, int64_t k, int64_t n)
{
    struct ggml_tensor *w = ggml_set_name(ggml_new_tensor_2d(rig_nodes, type, k, n), name);
    struct ggml_tensor *x = ggml_new_tensor_2d(rig_nodes, GGML_TYPE_F32, k, PROBE_ROWS);
    w->buffer = ggml_backend_buft_alloc_buffer(rig_weights_type(), 0);
    bool accepted = ggml_backend_dev_supports_op(ggml_backend_reg_dev_get(registry, 0),
                                                 ggml_mul_mat(rig_nodes, w, x));
    ggml_backend_buffer_free(w->buffer);
    return accepted;
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

enum ggml_status rig_compute(struct ggml_tensor *node)
{
    struct ggml_cgraph *graph = ggml_new_graph_custom(rig_nodes, GRAPH_SIZE, false);
    ggml_build_forward_expand(graph, node);
    ggml_backend_sched_reset(scheduler);
    return ggml_backend_sched_graph_compute(scheduler, graph);
}

static void assert_products_on(ggml_backend_t backend, struct ggml_tensor *node)
{
    if (node->op == GGML_OP_MUL_MAT || node->op == GGML_OP_MUL_MAT_ID)
        ck_assert_ptr_eq(ggml_backend_sched_get_tensor_backend(scheduler, node), backend);
    for (size_t i = 0; i < GGML_MAX_SRC && node->src[i]; i++)
        assert_products_on(backend, node->src[i]);
}

static float *result_of(struct ggml_tensor *node, ggml_backend_t backend)
{
    ck_assert_msg(rig_compute(node) == GGML_STATUS_SUCCESS, "%s", rig_log);
    assert_products_on(backend, node);
    float *values = malloc(ggml_nbytes(node) + 1);
    ggml_backend_tensor_get(node, values, 0, ggml_nbytes(node));
    return values;
}

/* Rounding differs by some millionths of the largest result, and a wrong row by a good part. */
void rig_assert_agree(struct ggml_tensor *ours, struct ggml_tensor *twin)
{
    float *got = result_of(ours, backends[PLUGIN]), *wanted = result_of(twin, backends[CPU]);
    int64_t count = ggml_nelements(twin);
    float largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(wanted[i]));
    for (int64_t i = 0; i < count; i++)
        if (!(fabsf(got[i] - wanted[i]) <= 1e-5F * largest))
            ck_abort_msg("value %ld is %g, not %g", (long)i, got[i], wanted[i]);
    free(got);
    free(wanted);
}

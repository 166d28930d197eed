/* A packaged ggml, on its backend for the same kind of device. It rounds activations to 8 bits.
 * All copies of the weights are in one graph, as a model's layers are, since starting a graph costs
 * microseconds. */
#include "peers/peer.h"

#include <stdlib.h>

enum { CPU_DEVICE = 0, GPU_DEVICE = 1, BYTES_FOR_EACH_PRODUCT = 4096 };

typedef struct {
    size_t bytes;
    void *memory;
    bool no_data;
} arena_options;

static void (*ggml_backend_load_all)(void);
static void *(*ggml_backend_init_by_type)(int, const char *);
static void *(*ggml_backend_get_device)(void *);
static void *(*ggml_backend_dev_backend_reg)(void *);
static void *(*ggml_backend_reg_get_proc_address)(void *, const char *);
static void *(*ggml_init)(arena_options);
static void (*ggml_free)(void *);
static void *(*ggml_new_tensor_2d)(void *, int, int64_t, int64_t);
static void *(*ggml_mul_mat)(void *, void *, void *);
static void *(*ggml_new_graph_custom)(void *, size_t, bool);
static void (*ggml_build_forward_expand)(void *, void *);
static void *(*ggml_backend_alloc_ctx_tensors)(void *, void *);
static void (*ggml_backend_buffer_free)(void *);
static void (*ggml_backend_tensor_set)(void *, const void *, size_t, size_t);
static void (*ggml_backend_tensor_get)(void *, void *, size_t, size_t);
static void (*ggml_backend_tensor_copy)(void *, void *);
static int (*ggml_backend_graph_compute_async)(void *, void *);
static void (*ggml_backend_synchronize)(void *);

static void *backend, *arena, *buffer, *graph;
static struct {
    void *w, *y;
} * products;

static bool import(const clinear_device_info *device)
{
    void *ggml = dlopen("libggml.so", RTLD_NOW);
    if (!(IMPORT(ggml, ggml_backend_load_all) && IMPORT(ggml, ggml_backend_init_by_type) &&
          IMPORT(ggml, ggml_backend_get_device) && IMPORT(ggml, ggml_backend_dev_backend_reg) &&
          IMPORT(ggml, ggml_backend_reg_get_proc_address) && IMPORT(ggml, ggml_init) &&
          IMPORT(ggml, ggml_free) && IMPORT(ggml, ggml_new_tensor_2d) &&
          IMPORT(ggml, ggml_mul_mat) && IMPORT(ggml, ggml_new_graph_custom) &&
          IMPORT(ggml, ggml_build_forward_expand) && IMPORT(ggml, ggml_backend_alloc_ctx_tensors) &&
          IMPORT(ggml, ggml_backend_buffer_free) && IMPORT(ggml, ggml_backend_tensor_set) &&
          IMPORT(ggml, ggml_backend_tensor_get) && IMPORT(ggml, ggml_backend_tensor_copy) &&
          IMPORT(ggml, ggml_backend_graph_compute_async) && IMPORT(ggml, ggml_backend_synchronize)))
        return false;
    ggml_backend_load_all();
    backend = ggml_backend_init_by_type(
        device->kind == CLINEAR_DEVICE_CPU ? CPU_DEVICE : GPU_DEVICE, NULL);
    if (!backend)
        return false;
    void (*set_threads)(void *, int);
    *(void **)&set_threads = ggml_backend_reg_get_proc_address(
        ggml_backend_dev_backend_reg(ggml_backend_get_device(backend)),
        "ggml_backend_set_n_threads");
    if (set_threads)
        set_threads(backend, (int)device->compute_units);
    return true;
}

/* A CPU would take minutes over all copies in a matmul, where caches hardly matter. */
static size_t product_count(const cli_trial *trial)
{
    bool on_cpu = clinear_context_device(trial->context)->kind == CLINEAR_DEVICE_CPU;
    return on_cpu && trial->m > 1 ? 1 : trial->matrices->count;
}

static bool open_peer(cli_trial *trial)
{
    const cli_matrices *w = trial->matrices;
    size_t count = product_count(trial);
    if ((!backend && !import(clinear_context_device(trial->context))) ||
        !(products = calloc(count, sizeof *products)))
        return false;
    arena = ggml_init((arena_options){(count + 1) * BYTES_FOR_EACH_PRODUCT, NULL, true});
    graph = ggml_new_graph_custom(arena, count + 1, false);
    void *x = ggml_new_tensor_2d(arena, CLINEAR_F32, (int64_t)w->k, (int64_t)trial->m);
    for (size_t i = 0; i < count; i++) {
        products[i].w = ggml_new_tensor_2d(arena, (int)w->type->type, (int64_t)w->k, (int64_t)w->n);
        products[i].y = ggml_mul_mat(arena, products[i].w, x);
        ggml_build_forward_expand(graph, products[i].y);
    }
    if (!(buffer = ggml_backend_alloc_ctx_tensors(arena, backend)))
        return false;
    ggml_backend_tensor_set(x, trial->x, 0, trial->m * w->k * sizeof *trial->x);
    ggml_backend_tensor_set(products[0].w, w->random, 0, matrix_bytes(trial));
    for (size_t i = 1; i < count; i++)
        ggml_backend_tensor_copy(products[0].w, products[i].w);
    return true;
}

static clinear_status start(void *trial, uint64_t turn, clinear_error *error)
{
    (void)trial, (void)turn;
    return peer_status(ggml_backend_graph_compute_async(backend, graph), error);
}

static clinear_status wait(void *trial, clinear_error *error)
{
    (void)trial, (void)error;
    ggml_backend_synchronize(backend);
    return CLINEAR_OK;
}

static clinear_status read_y(cli_trial *trial, clinear_error *error)
{
    (void)error;
    ggml_backend_tensor_get(products[0].y, trial->y, 0,
                            trial->m * trial->matrices->n * sizeof *trial->y);
    return CLINEAR_OK;
}

static void close_peer(void)
{
    ggml_backend_buffer_free(buffer);
    ggml_free(arena);
    free(products);
}

const peer ggml_peer = {"ggml",
                        .on_cpu = true,
                        .on_gpu = true,
                        .quantized = true,
                        .tolerance = 3e-3,
                        .open = open_peer,
                        .start = start,
                        .wait = wait,
                        .read = read_y,
                        .close = close_peer,
                        .products = product_count};

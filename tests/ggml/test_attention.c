/* Each strategy of attention on values that are hard for it, against a sum in f64. Needs a device.
 */
#include "driver/double.h"
#include "ggml/motifs.h"
#include "ggml/rig.h"
#include "support/device.h"
#include "support/random.h"

#include <ggml-alloc.h>

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 32, HEADS = 2 };

typedef enum {
    NOTHING,
    HIDDEN_NAN,
    HIDDEN_INFINITY,
    HIDDEN_FROM_A_HEAD,
    LARGE_QUERIES,
    LARGE_KEYS,
    LARGE_VALUES,
    HAZARDS
} hazard;

typedef struct {
    const char *strategy;
    int tokens, cells;
    enum ggml_type type;
    const char *device_name;
} trial;

/* q is [WIDTH, tokens, HEADS], k and v are [WIDTH, cells], and the mask [cells, tokens, HEADS]. */
typedef struct {
    float *q, *k, *v, *mask;
} operands;

static float *noise(random_state *random, int count, float size)
{
    float *values = calloc((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = size * random_float(random);
    return values;
}

/* Two sequences take turns in the cache and in the batch. Under some hazards, the second is bad. */
static operands operands_for(const trial *is, hazard which)
{
    random_state random = {(uint64_t)which + 1};
    float large = is->type == GGML_TYPE_F16 ? 6e4F : 3e5F;
    float of_keys = which == LARGE_KEYS ? large : which == LARGE_QUERIES ? 1e-4F : 1;
    operands with = {noise(&random, WIDTH * is->tokens * HEADS, 8 / of_keys),
                     noise(&random, WIDTH * is->cells, of_keys),
                     noise(&random, WIDTH * is->cells, which == LARGE_VALUES ? large : 1),
                     noise(&random, is->cells * is->tokens * HEADS, 1)};
    for (int row = 0; row < is->tokens * HEADS; row++) {
        int sequence = which == HIDDEN_FROM_A_HEAD ? row / is->tokens : row % is->tokens % 2;
        for (int cell = 1 - sequence; cell < is->cells; cell += 2)
            with.mask[row * is->cells + cell] = -INFINITY;
    }
    if (which == HIDDEN_NAN || which == HIDDEN_INFINITY || which == HIDDEN_FROM_A_HEAD)
        with.v[(is->cells - 3) / 2 * 2 * WIDTH + WIDTH + 5] =
            which == HIDDEN_INFINITY ? INFINITY : NAN;
    if (which == HIDDEN_NAN)
        with.k[WIDTH] = NAN;
    return with;
}

/* Leaves in `values` what the tensor then holds. A quantized block gets a NaN through its scale. */
static void store(struct ggml_tensor *tensor, float *values)
{
    char *bytes = malloc(ggml_nbytes(tensor));
    ggml_quantize_chunk(tensor->type, values, bytes, 0, ggml_nrows(tensor), tensor->ne[0], NULL);
    for (int64_t i = 0; ggml_is_quantized(tensor->type) && i < ggml_nelements(tensor); i++)
        if (!isfinite(values[i]))
            ((ggml_fp16_t *)(bytes + ggml_row_size(tensor->type, i / WIDTH * WIDTH)))[0] =
                ggml_fp32_to_fp16(NAN);
    ggml_backend_tensor_set(tensor, bytes, 0, ggml_nbytes(tensor));
    if (tensor->type != GGML_TYPE_F32)
        ggml_get_type_traits(tensor->type)->to_float(bytes, values, ggml_nelements(tensor));
    free(bytes);
}

static const float scale = 0.25F;

static void attend_in_f64(const trial *is, const operands *with, int row, int mask_row,
                          float *result)
{
    double sums[WIDTH] = {0}, total = 0;
    for (int cell = 0; cell < is->cells; cell++) {
        double score = with->mask[mask_row * is->cells + cell];
        if (isinf(score))
            continue;
        for (int i = 0; i < WIDTH; i++)
            score += (double)with->q[row * WIDTH + i] * with->k[cell * WIDTH + i] * scale;
        total += exp(score);
        for (int i = 0; i < WIDTH; i++)
            sums[i] += exp(score) * with->v[cell * WIDTH + i];
    }
    for (int i = 0; i < WIDTH; i++)
        result[i] = (float)(sums[i] / total);
}

static void assert_row_agrees(float *got, float *wanted, hazard which, int row)
{
    for (int i = 0; i < WIDTH; i++) {
        if (!isfinite(got[i]) != !isfinite(wanted[i]))
            ck_abort_msg("hazard %d: row %d has %g for %g", which, row, got[i], wanted[i]);
        if (!isfinite(got[i]))
            got[i] = wanted[i] = 0;
    }
    double distance = rig_distance(got, wanted, WIDTH);
    ck_assert_msg(distance < 6e-3, "hazard %d: row %d is off by %g", which, row, distance);
}

static void assert_attends(ggml_backend_t backend, const trial *is, hazard which)
{
    struct ggml_context *nodes =
        ggml_init((struct ggml_init_params){.mem_size = 1 << 20, .no_alloc = true});
    int masks = which == HIDDEN_FROM_A_HEAD ? HEADS : 1;
    struct ggml_tensor *q = ggml_new_tensor_3d(nodes, GGML_TYPE_F32, WIDTH, is->tokens, HEADS),
                       *k = ggml_new_tensor_2d(nodes, is->type, WIDTH, is->cells),
                       *v = ggml_dup_tensor(nodes, k),
                       *mask =
                           ggml_new_tensor_3d(nodes, GGML_TYPE_F16, is->cells, is->tokens, masks),
                       *out = ggml_flash_attn_ext(nodes, q, k, v, mask, scale, 0, 0);
    struct ggml_cgraph *graph = ggml_new_graph(nodes);
    ggml_build_forward_expand(graph, out);
    ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(nodes, backend);
    ggml_backend_buffer_clear(buffer, 0x7f);
    operands with = operands_for(is, which);
    store(q, with.q), store(k, with.k), store(v, with.v), store(mask, with.mask);
    ck_assert_int_eq(ggml_backend_graph_compute(backend, graph), GGML_STATUS_SUCCESS);

    for (int row = 0; row < is->tokens * HEADS; row++) {
        float got[WIDTH], wanted[WIDTH];
        ggml_backend_tensor_get(out, got,
                                (size_t)(row % is->tokens * HEADS + row / is->tokens) * sizeof got,
                                sizeof got);
        attend_in_f64(is, &with, row, row % (is->tokens * masks), wanted);
        assert_row_agrees(got, wanted, which, row);
    }
    free(with.q), free(with.k), free(with.v), free(with.mask);
    ggml_backend_buffer_free(buffer);
    ggml_free(nodes);
}

static ggml_backend_t start(const trial *is)
{
    bool by_crews =
        strcmp(is->strategy, "attend_crews") == 0 || strcmp(is->strategy, "attend_staged") == 0;
    driver = (driver_double){.name = is->device_name};
    if (is->device_name && strcmp(is->device_name, "llvmpipe") != 0)
        driver.type = CL_DEVICE_TYPE_GPU, driver.platform = "any";
    if (by_crews)
        unsetenv("CLINEAR_NUMERICS");
    ggml_backend_dev_t device = rig_load();
    if (by_crews)
        rig_give_primitive(device, CLN_TILES);
    return ggml_backend_dev_init(device, NULL);
}

static const trial trials[] = {
    {"attend_split", 2, 40, GGML_TYPE_F16, NULL},
    {"attend_tiled", 19, 70, GGML_TYPE_F16, NULL},
    {"attend_crews", 3, 300, GGML_TYPE_F16, NULL},
    {"attend_crews", 9, 40, GGML_TYPE_Q8_0, NULL},
    {"attend_staged", 35, 136, GGML_TYPE_Q8_0, NULL},
    {"attend_staged", 70, 70, GGML_TYPE_F16, NULL},
    {"attend_split", 1, 300, GGML_TYPE_Q8_0, "an unknown GPU"},
    {"attend_tiled", 35, 70, GGML_TYPE_F16, "an unknown GPU"},
    {"attend_tiled", 19, 70, GGML_TYPE_Q8_0, "Mali-G610"},
    {"attend_split", 17, 40, GGML_TYPE_F16, "V3D 7.1"},
};

START_TEST(only_what_a_query_sees_reaches_it_at_any_magnitude)
{
    ggml_backend_t backend = start(&trials[_i]);
    for (hazard which = NOTHING; which < HAZARDS; which++)
        assert_attends(backend, &trials[_i], which);
    ggml_backend_free(backend);
    ASSERT_LOGGED(trials[_i].strategy);
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(crews_take_their_heads_raw)
{
    ggml_backend_t backend = start(&(trial){"attend_crews", .device_name = "an unknown GPU"});
    const motif *raw = motifs_of_attention;
    for (int variant = 0; variant <= raw->alike; variant++)
        ck_assert_uint_le(assert_runs_right(ggml_backend_get_device(backend), raw->write, variant),
                          raw->launches + (variant == raw->alike));
    ggml_backend_free(backend);
    ASSERT_LOGGED("attend_crews");
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* llvmpipe cuts long loops short. Elsewhere its name makes the plug-in cut the work as it would
 * there. */
static const trial long_trials[] = {{"attend_split", 1, 70000, GGML_TYPE_F16, "llvmpipe"},
                                    {"attend_tiled", 35, 40000, GGML_TYPE_F16, "llvmpipe"}};

START_TEST(a_long_context_is_attended_whole)
{
    setenv("CLINEAR_MEMORY_MIB", "16", true); /* too little scratch for all tokens at once */
    ggml_backend_t backend = start(&long_trials[_i]);
    assert_attends(backend, &long_trials[_i], NOTHING);
    ggml_backend_free(backend);
    ck_assert_uint_eq(rig_detours, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("attention");
    add_shared_loop(rig_case(suite, "kernels"), only_what_a_query_sees_reaches_it_at_any_magnitude,
                    COUNT(trials));
    add_shared_loop(rig_case(suite, "raw"), crews_take_their_heads_raw, 1);
    add_shared_loop(rig_case(suite, "long"), a_long_context_is_attended_whole, COUNT(long_trials));
    return suite;
}

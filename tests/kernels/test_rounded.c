/* Rounded numerics keep their bound whatever the magnitudes, and their scratch is as stated. */
#include "support/edges.h"

#include <math.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { N = 19, K = 512, BLOCK = 32 };

/* ---- Magnitudes ------------------------------------------------------------------------------ */

enum {
    HUGE_ROW,
    TINY_ROW,
    OUTLIER,
    ZERO_BLOCKS,
    FAR_APART,
    ZEROS,
    HAS_NAN,
    HAS_INFINITY,
    USUAL,
    M
};

static float activation(size_t row, size_t l, random_state *random)
{
    float value = random_float(random);
    switch (row) {
    case HUGE_ROW:
        return value * 1e9F;
    case TINY_ROW:
        return value * 1e-9F;
    case OUTLIER:
        return l == 77 ? 3e5F : value;
    case ZERO_BLOCKS:
        return l / BLOCK % 3 ? 0 : value;
    case FAR_APART: /* and the weights of the large ones are zeros */
        return value * (l < K / 2 ? 1e9F : 1e-9F);
    case ZEROS:
        return 0;
    case HAS_NAN:
        return l == 300 ? NAN : value;
    case HAS_INFINITY:
        return l == 300 ? -INFINITY : value;
    default:
        return value;
    }
}

/* Of docs/numerics.md, with a block's largest weight for what a minimum may add to a weight's size.
 */
static double bound_of(const float *x, const float *w)
{
    double bound = 0;
    for (size_t first = 0; first < K; first += BLOCK) {
        double largest_x = 0, largest_w = 0;
        for (size_t l = first; l < first + BLOCK; l++)
            largest_x = fmax(largest_x, fabsf(x[l])), largest_w = fmax(largest_w, fabsf(w[l]));
        for (size_t l = first; l < first + BLOCK; l++)
            bound += largest_x * fabsf(w[l]) / 254 + fabsf(x[l]) * largest_w / 512;
    }
    return bound;
}

static void assert_within_bound(const float *x, const float *w, float got, size_t row)
{
    double wanted = 0;
    for (size_t l = 0; l < K; l++)
        wanted += (double)x[l] * w[l];
    if (row == HAS_NAN        ? !isnan(got)
        : row == HAS_INFINITY ? isfinite(got)
                              : !is_close(got, wanted, bound_of(x, w)))
        ck_abort_msg("row %zu has %g for %g", row, got, wanted);
}

static const struct {
    const char *kernel;
    clinear_type type;
} cases[] = {
    {"dots", CLINEAR_Q8_0},
    {"dots:bytes=1", CLINEAR_Q4_K},
    {"crew", CLINEAR_Q8_0},
    {"crew", CLINEAR_F16},
    {"crew:lanes=4x16x1,each=4x2,depth=64", CLINEAR_F16},
    {"crew", CLINEAR_MXFP4},
    {"stream:rounds=1", CLINEAR_Q8_0},
    {"stream:rounds=1", CLINEAR_Q4_K},
    {"quilt", CLINEAR_Q8_0},
    {"quilt:bytes=2", CLINEAR_Q4_K},
    {"patch", CLINEAR_Q2_K},
    {"patch:bytes=2", CLINEAR_Q8_0},
    {NULL, CLINEAR_Q8_0},
};

/* Scales near the ends of their range take the last two rows' weights beyond f16's. */
static void make_weights(const clinear_type_info *type, random_state *random, uint8_t *w)
{
    size_t blocks = K / type->block_values, size = type->block_bytes;
    random_blocks(random, type->type, w, N * blocks);
    for (size_t row = 0; row < N; row++)
        memset(w + row * blocks * size, 0, blocks / 2 * size);
    uint8_t *last = w + (N * blocks - 1) * size;
    if (type->type == CLINEAR_MXFP4)
        for (size_t i = 0; i < blocks / 2; i++)
            last[-(ptrdiff_t)(i * size)] = 60, last[-(ptrdiff_t)((i + blocks) * size)] = 170;
}

static void run_magnitudes(const char *kernel, const clinear_type_info *type, bool overflows)
{
    static float x[M][K], decoded[N][K], y[M][N];
    static uint8_t w[sizeof decoded];
    random_state random = {type->type};
    for (size_t at = 0; at < (size_t)M * K; at++)
        x[at / K][at % K] = activation(at / K, at % K, &random);
    make_weights(type, &random, w);
    if (overflows) /* the last block's scale becomes about 60,000 */
        w[((size_t)N * K / type->block_values - 1) * type->block_bytes + 1] = 0x7b;
    ASSERT_OK(clinear_decode(type->type, w, (uint64_t)N * K, *decoded, &error));

    clinear_weights *weights;
    const clinear_apply_options options = {sizeof options, .kernel = kernel,
                                           .numerics = CLINEAR_ROUNDED};
    memset(y, POISON, sizeof y);
    ASSERT_OK(clinear_weights_load(context, type->type, w, N, K, 0, &weights, &error));
    ASSERT_OK(clinear_apply(weights, *x, M, *y, &options, &error));
    for (size_t at = 0; at < (size_t)M * N; at++)
        assert_within_bound(x[at / N], decoded[at % N], y[at / N][at % N], at / N);
    clinear_weights_free(weights);
}

START_TEST(the_bound_holds_whatever_the_magnitudes)
{
    run_magnitudes(cases[_i].kernel, clinear_type_get(cases[_i].type), false);
    if (cases[_i].type == CLINEAR_Q8_0)
        run_magnitudes(cases[_i].kernel, clinear_type_get(cases[_i].type), true);
}
END_TEST

/* The largest terms of one sign must not overflow, and a minimum that cancels its quants must not
 * leave their errors behind. */
START_TEST(sums_of_halves_keep_the_bound_at_their_worst)
{
    enum { ONE = 0x3c, MINUS_FIFTEEN = 0xcb80 };
    const clinear_type_info *type = clinear_type_get(_i ? CLINEAR_Q4_1 : CLINEAR_Q8_0);
    static uint8_t w[K * 2];
    float x[K], decoded[K], y;
    random_state random = {3};
    for (uint8_t *block = w; block < w + (size_t)K / BLOCK * type->block_bytes;
         block += type->block_bytes) {
        memset(block, _i ? 0xff : 0x80, type->block_bytes);
        block[0] = 0, block[1] = ONE;
        if (_i)
            block[2] = MINUS_FIFTEEN & 255, block[3] = MINUS_FIFTEEN >> 8;
    }
    for (size_t l = 0; l < K; l++)
        x[l] = 2 - fabsf(random_float(&random)) / 64;
    ASSERT_OK(clinear_decode(type->type, w, K, decoded, &error));

    clinear_weights *weights;
    const clinear_apply_options options = {sizeof options, .kernel = "patch:bytes=2",
                                           .numerics = CLINEAR_ROUNDED};
    ASSERT_OK(clinear_weights_load(context, type->type, w, 1, K, 0, &weights, &error));
    ASSERT_OK(clinear_apply(weights, x, 1, &y, &options, &error));
    assert_within_bound(x, decoded, y, USUAL);
    clinear_weights_free(weights);
}
END_TEST

/* ---- What may round -------------------------------------------------------------------------- */

START_TEST(only_rounded_numerics_round_and_never_f32_weights)
{
    product is = {2, 8, 256, .w.type = CLINEAR_Q8_0, .kernel = cases[_i].kernel};
    ck_assert(!try_product(&is).supported);
    is.w.type = CLINEAR_F32, is.numerics = CLINEAR_ROUNDED;
    ck_assert(!try_product(&is).supported);

    is.kernel = NULL;
    outcome rounded = check_product(&is);
    is.numerics = CLINEAR_FAST;
    outcome fast = check_product(&is);
    ck_assert_str_eq(rounded.kernel, fast.kernel);
}
END_TEST

START_TEST(a_gate_takes_no_launch_of_its_own)
{
    const char *const kernels[] = {
        "dots:lanes=1x8x16,each=2x4,slice=32,depth=64,unroll=2,buffers=2",
        "crew:lanes=8x16x2,each=4x4,depth=256,adjacent=16,unroll=2",
        "crew:lanes=8x16x2,each=4x4,depth=256,adjacent=16,unroll=2",
        "quilt:lanes=4x12x1,each=3x4,depth=96,adjacent=4,buffers=0"};
    const char *kernel = kernels[_i];
    product gated = {.w.type = _i == 2 ? CLINEAR_F16 : CLINEAR_Q6_K,
                     .has_gate = true,
                     .activation = CLINEAR_SILU,
                     .numerics = CLINEAR_ROUNDED};
    ck_assert(check_edges(gated, kernel));
    gated.m = 2, gated.n = 70, gated.k = 2048, gated.kernel = kernel;
    ck_assert_uint_eq(check_product(&gated).launches, _i ? 2 : 1);
}
END_TEST

/* ---- Scratch --------------------------------------------------------------------------------- */

enum { ROWS = 24, STRIP_BYTES = 8 * K * 2 + 128, SLACK = 32 << 10, OFFSET = 48 };

static array x, w, y;
static cl_mem spare;

static clinear_plan_desc with_scratch(uint64_t bytes)
{
    random_state random = {1};
    if (!spare) {
        static uint8_t poison[OFFSET + 4 * STRIP_BYTES + SLACK];
        spare = new_buffer(memset(poison, POISON, sizeof poison), sizeof poison);
        array_make(&x, &(layout){0}, 1, ROWS, K, false, &random);
        array_make(&w, &(layout){.type = CLINEAR_Q8_0}, 1, N, K, false, &random);
        array_make(&y, &(layout){0}, 1, ROWS, N, true, &random);
    }
    return (clinear_plan_desc){sizeof(clinear_plan_desc),
                               ROWS,
                               N,
                               K,
                               .x = x.operand,
                               .w = w.operand,
                               .y = y.operand,
                               .numerics = CLINEAR_ROUNDED,
                               .kernel = "crew:each=2x2",
                               .scratch = {spare, OFFSET, bytes + SLACK}};
}

static void free_operands(void)
{
    array_free(&x), array_free(&w), array_free(&y);
    clReleaseMemObject(spare);
    spare = NULL;
}

/* Returns its launches. */
static size_t run_and_check(const clinear_plan_desc *desc)
{
    clinear_plan *plan;
    ASSERT_OK(clinear_plan_create(context, desc, &plan, &error));
    ASSERT_OK(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
    size_t launches = clinear_plan_launches(plan);
    clinear_plan_free(plan);
    array_read(&y);
    for (size_t at = 0; at < desc->m * N; at++)
        assert_within_bound(array_row(&x, 0, at / N), array_row(&w, 0, at % N), y.values[at],
                            USUAL);
    return launches;
}

START_TEST(a_small_scratch_costs_launches_and_is_kept_to)
{
    clinear_plan_desc desc = with_scratch(STRIP_BYTES);
    ck_assert_uint_eq(run_and_check(&desc), 2 * ROWS / 8);
    uint8_t bytes[OFFSET + 4 * STRIP_BYTES + SLACK];
    read_buffer(spare, 0, bytes, sizeof bytes);
    for (size_t i = 0; i < sizeof bytes; i++)
        if ((i < OFFSET || i >= OFFSET + STRIP_BYTES) && bytes[i] != POISON)
            ck_abort_msg("byte %zu has changed", i);

    desc.scratch.length -= 16;
    clinear_plan *plan;
    ASSERT_FAILS(clinear_plan_create(context, &desc, &plan, &error), CLINEAR_UNSUPPORTED,
                 "scratch");
    desc.scratch.offset = 8;
    ASSERT_FAILS(clinear_plan_create(context, &desc, &plan, &error), CLINEAR_INVALID_ARGUMENT,
                 "multiple of 16");
    desc.scratch = (clinear_chunk){x.chunks->buffer, 0, STRIP_BYTES};
    ASSERT_FAILS(clinear_plan_create(context, &desc, &plan, &error), CLINEAR_INVALID_ARGUMENT,
                 "scratch overlaps x");
    free_operands();
}
END_TEST

START_TEST(plans_that_share_an_x_round_it_once)
{
    clinear_plan_desc desc = with_scratch((uint64_t)3 * STRIP_BYTES), other = desc;
    clinear_plan *first;
    other.y = (clinear_operand){.buffer = new_buffer(NULL, sizeof(float[ROWS][N]))};
    ASSERT_OK(clinear_plan_create(context, &other, &first, &error));
    ASSERT_OK(clinear_plan_enqueue(first, NULL, 0, NULL, NULL, &error));
    desc.follows = first;
    ck_assert_uint_eq(run_and_check(&desc), 1);
    desc.m--;
    ck_assert_uint_eq(run_and_check(&desc), 2);

    /* One that rounds nothing hands nothing on, since it may write over that x. */
    clinear_plan *between;
    other.follows = first, other.kernel = NULL, other.numerics = CLINEAR_FAST;
    ASSERT_OK(clinear_plan_create(context, &other, &between, &error));
    desc.m++, desc.follows = between;
    ck_assert_uint_eq(run_and_check(&desc), 2);
    clinear_plan_free(between);
    clinear_plan_free(first);
    clReleaseMemObject(other.y.buffer);
    free_operands();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("rounded");
    TCase *tests = device_case(suite, "rounded");
    add_sampled_loop(tests, the_bound_holds_whatever_the_magnitudes, COUNT(cases), 3);
    add_sampled_loop(tests, only_rounded_numerics_round_and_never_f32_weights, COUNT(cases) - 1, 3);
    add_sampled_loop(tests, sums_of_halves_keep_the_bound_at_their_worst, 2, 2);
    add_sampled_loop(tests, a_gate_takes_no_launch_of_its_own, 4, 4);
    add_shared_loop(tests, a_small_scratch_costs_launches_and_is_kept_to, 1);
    add_shared_loop(tests, plans_that_share_an_x_round_it_once, 1);
    return suite;
}

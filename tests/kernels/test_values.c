/* Extreme values, and the bits of the results. */
#include "op/context.h"
#include "support/product.h"

#include <math.h>
#include <stdlib.h>

enum { PATTERNS = 1 << 16, Q8_BYTES = 34 };

static float *apply(clinear_type type, const void *w, size_t n, size_t k, const float *x, size_t m,
                    const clinear_apply_options *options)
{
    clinear_weights *weights;
    float *y = memset(malloc(m * n * sizeof *y), POISON, m * n * sizeof *y);
    ASSERT_OK(clinear_weights_load(context, type, w, n, k, 0, &weights, &error));
    ASSERT_OK(clinear_apply(weights, x, m, y, options, &error));
    clinear_weights_free(weights);
    return y;
}

static float half_by_definition(unsigned bits)
{
    int exponent = (int)(bits >> 10 & 31);
    float fraction = (float)(bits & 1023) / 1024;
    float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                 : exponent == 0 ? ldexpf(fraction, -14)
                                 : ldexpf(1 + fraction, exponent - 15);
    return bits >> 15 ? -size : size;
}

static void assert_halves(float *y)
{
    for (unsigned bits = 0; bits < PATTERNS; bits++) {
        float wanted = half_by_definition(bits);
        if (y[bits] != wanted && !(isnan(wanted) && isnan(y[bits])))
            ck_abort_msg("f16 %#06x gives %a, not %a", bits, y[bits], wanted);
    }
    free(y);
}

/* As weights, and as scales, which CPU-shaped kernels decode in a way of their own. */
START_TEST(every_f16_is_decoded)
{
    if (_i)
        context->programs.options = "-w -cl-denorms-are-zero";
    uint16_t *halves = malloc(PATTERNS * sizeof *halves);
    uint8_t *blocks = memset(malloc((size_t)PATTERNS * Q8_BYTES), 1, (size_t)PATTERNS * Q8_BYTES);
    for (size_t bits = 0; bits < PATTERNS; bits++) {
        halves[bits] = (uint16_t)bits;
        memcpy(blocks + bits * Q8_BYTES, &halves[bits], sizeof *halves);
    }
    float x[32];
    for (size_t l = 0; l < 32; l++)
        x[l] = 1.0F / 32;
    assert_halves(
        apply(CLINEAR_F16, halves, PATTERNS, 1, &(float){1}, 1,
              &(clinear_apply_options){.size = sizeof(clinear_apply_options), .kernel = "simple"}));
    assert_halves(
        apply(CLINEAR_Q8_0, blocks, PATTERNS, 32, x, 1,
              &(clinear_apply_options){.size = sizeof(clinear_apply_options), .kernel = "stream"}));
    free(halves);
    free(blocks);
}
END_TEST

static float f8_by_definition(unsigned bits)
{
    int exponent = (int)(bits >> 3 & 15);
    float fraction = (float)(bits & 7) / 8;
    float size = (bits & 127) == 127 ? NAN
                 : exponent == 0     ? ldexpf(fraction, -6)
                                     : ldexpf(1 + fraction, exponent - 7);
    return bits >> 7 ? -size : size;
}

/* In each byte of a word, between neighbours that are one bit short of a NaN. */
START_TEST(every_f8_is_decoded)
{
    enum { PLACES = 4, N = 256 * PLACES, K = 8 };
    context->programs.options = "-w -cl-denorms-are-zero";
    uint8_t w[N][K];
    float x[PLACES * K] = {0};
    memset(w, 0xfe, sizeof w);
    for (unsigned row = 0; row < N; row++)
        w[row][row % PLACES] = (uint8_t)(row / PLACES);
    for (size_t place = 0; place < PLACES; place++)
        x[place * K + place] = 1;
    float *y =
        apply(CLINEAR_F8_E4M3, w, N, K, x, PLACES,
              &(clinear_apply_options){.size = sizeof(clinear_apply_options), .kernel = "simple"});
    for (unsigned row = 0; row < N; row++) {
        float got = y[row % PLACES * N + row], wanted = f8_by_definition(row / PLACES);
        if (got != wanted && !(isnan(wanted) && isnan(got)))
            ck_abort_msg("f8 %#04x gives %a, not %a", row / PLACES, got, wanted);
    }
    free(y);
}
END_TEST

/* The sums are far beyond f16. */
START_TEST(extreme_quants_sum_in_f32)
{
    enum { K = 256, BLOCKS = K / 32 };
    uint8_t w[2][BLOCKS][Q8_BYTES];
    float x[K] = {0};
    for (size_t b = 0; b < BLOCKS; b++) {
        memcpy(memset(w[0][b], 127, Q8_BYTES), "\x00\x3c", 2);
        memcpy(memset(w[1][b], 128, Q8_BYTES), "\x00\x3c", 2);
    }
    for (size_t l = 0; l < 32; l++)
        x[l] = 1000;
    const char *const kernels[] = {"simple:slice=8", "team:slice=16", "tile:slice=4",
                                   "stream:unroll=1", "panel:unroll=6"};
    float *y = apply(
        CLINEAR_Q8_0, w, 2, K, x, 1,
        &(clinear_apply_options){.size = sizeof(clinear_apply_options), .kernel = kernels[_i]});
    ck_assert_float_eq(y[0], 4064000);
    ck_assert_float_eq(y[1], -4096000);
    free(y);
}
END_TEST

/* The first and the last term cancel, in different lanes. An f32 beside either loses the rest. */
START_TEST(f64_sums_stay_f64_between_lanes)
{
    enum { K = 1024 };
    static float w[K], x[K];
    for (size_t l = 0; l < K; l++)
        w[l] = x[l] = 1;
    w[0] = 0x1p40F, w[K - 1] = -0x1p40F;
    const char *const kernels[] = {"simple", "team", "tile:lanes=2x8x4", "panel"};
    float *y = apply(CLINEAR_F32, w, 1, K, x, 1,
                     &(clinear_apply_options){.size = sizeof(clinear_apply_options),
                                              .kernel = kernels[_i],
                                              .numerics = CLINEAR_F64_SUMS});
    ck_assert_float_eq(y[0], K - 2);
    free(y);
}
END_TEST

/* Rounding errors do not cancel here, so only the worst-case bound of docs/numerics.md holds. */
START_TEST(equal_terms_are_within_the_worst_case)
{
    enum { K = 1 << 16 };
    static float tenths[K];
    for (size_t l = 0; l < K; l++)
        tenths[l] = 0.1F;
    double sum = K * (double)tenths[0] * tenths[0];
    float *y = apply(CLINEAR_F32, tenths, 1, K, tenths, 1,
                     &(clinear_apply_options){.size = sizeof(clinear_apply_options),
                                              .kernel = "simple",
                                              .numerics = (clinear_numerics)_i});
    ck_assert(is_close(y[0], sum, (_i == CLINEAR_F64_SUMS ? 1 : K + 4) * 0x1p-24 * sum));
    free(y);
}
END_TEST

START_TEST(exact_is_the_twin_at_every_batch_size_and_fast_repeats)
{
    enum { M = 9, N = 65, K = 896 };
    static uint8_t w[N * K / 32 * Q8_BYTES];
    static float x[M * K], twin[M * N];
    random_state random = {1};
    random_blocks(&random, CLINEAR_Q8_0, w, N * K / 32);
    random_blocks(&random, CLINEAR_F32, (uint8_t *)x, (size_t)M * K);
    ASSERT_OK(clinear_reference(CLINEAR_Q8_0, w, N, K, x, M, twin, &error));
    for (size_t m = 1; m <= M; m++) {
        float *y = apply(CLINEAR_Q8_0, w, N, K, x, m,
                         &(clinear_apply_options){.size = sizeof(clinear_apply_options),
                                                  .numerics = CLINEAR_EXACT});
        ck_assert_mem_eq(y, twin, m * N * sizeof *y);
        free(y);
    }
    float *once = apply(CLINEAR_Q8_0, w, N, K, x, 1, NULL),
          *again = apply(CLINEAR_Q8_0, w, N, K, x, 1, NULL);
    ck_assert_mem_eq(once, again, N * sizeof *once);
    free(once);
    free(again);
}
END_TEST

START_TEST(narrow_outputs_round_to_nearest_even)
{
    static const struct {
        float value;
        uint16_t half, bfloat;
    } cases[] = {
        {1 + 0x1p-11F, 0x3c00, 0x3f80}, {1 + 0x3p-11F, 0x3c02, 0x3f80},
        {1 + 0x1p-8F, 0x3c04, 0x3f80},  {-1 - 0x3p-8F, 0xbc0c, 0xbf82},
        {65519, 0x7bff, 0x4780},        {65520, 0x7c00, 0x4780},
        {-1e30F, 0xfc00, 0xf14a},       {INFINITY, 0x7c00, 0x7f80},
        {0x1p-25F, 0x0000, 0x3300},     {0x3p-25F, 0x0002, 0x33c0},
        {0x7ffp-25F, 0x0400, 0x3880},
    };
    enum { COUNT = sizeof cases / sizeof *cases };
    float w[COUNT + 1] = {[COUNT] = NAN};
    uint16_t y[COUNT + 1];
    for (size_t i = 0; i < COUNT; i++)
        w[i] = cases[i].value;
    clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = 1,
        .n = COUNT + 1,
        .k = 1,
        .kernel = "simple",
        .x.buffer = new_buffer(&(float){1}, 4),
        .w.buffer = new_buffer(w, sizeof w),
        .y = {.buffer = new_buffer(NULL, sizeof y), .type = _i ? CLINEAR_BF16 : CLINEAR_F16}};
    run_plan(&desc);
    read_buffer(desc.y.buffer, 0, y, sizeof y);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert_uint_eq(y[i], _i ? cases[i].bfloat : cases[i].half);
    ck_assert_uint_gt(y[COUNT] & 0x7fff, _i ? 0x7f80 : 0x7c00);
    clReleaseMemObject(desc.x.buffer);
    clReleaseMemObject(desc.w.buffer);
    clReleaseMemObject(desc.y.buffer);
}
END_TEST

START_TEST(the_comparison_fails_on_nan)
{
    ck_assert(is_close(1, 1.5, 0.5));
    ck_assert(!is_close(NAN, 1, INFINITY));
    ck_assert(!is_close(1, NAN, INFINITY));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("values");
    TCase *tests = device_case(suite, "values");
    tcase_add_loop_test(tests, every_f16_is_decoded, 0, 2);
    tcase_add_test(tests, every_f8_is_decoded);
    add_sampled_loop(tests, extreme_quants_sum_in_f32, 5, 2);
    add_sampled_loop(tests, f64_sums_stay_f64_between_lanes, 4, 2);
    tcase_add_loop_test(tests, equal_terms_are_within_the_worst_case, 0, 3);
    tcase_add_test(tests, exact_is_the_twin_at_every_batch_size_and_fast_repeats);
    tcase_add_loop_test(tests, narrow_outputs_round_to_nearest_even, 0, 2);
    tcase_add_test(tests, the_comparison_fails_on_nan);
    return suite;
}

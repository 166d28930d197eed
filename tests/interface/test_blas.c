/* The BLAS-shaped calls, against BLAS's own definitions. */
#include "support/product.h"

#include <math.h>

enum { SIZE = 8192, OFFSET = 3, LD = 83 };

static const clinear_layout layouts[] = {CLINEAR_ROW_MAJOR, CLINEAR_COLUMN_MAJOR};
static const clinear_transpose transposes[] = {CLINEAR_NO_TRANS, CLINEAR_TRANS};
static float a[SIZE], b[SIZE], c[SIZE];
static cl_mem buffers[3];

static void make_buffers(void)
{
    random_state random = {2};
    float *arrays[] = {a, b, c};
    for (size_t i = 0; i < 3; i++) {
        random_blocks(&random, CLINEAR_F32, (uint8_t *)arrays[i], SIZE);
        buffers[i] = new_buffer(arrays[i], sizeof a);
    }
}

static void free_buffers(void)
{
    for (size_t i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
}

static size_t index_of(clinear_layout layout, clinear_transpose transpose, size_t i, size_t j)
{
    size_t row = transpose == CLINEAR_TRANS ? j : i, column = transpose == CLINEAR_TRANS ? i : j;
    return OFFSET + (layout == CLINEAR_ROW_MAJOR ? row * LD + column : column * LD + row);
}

/* `c` has been brought up to date on the host. */
static void assert_c(void)
{
    static float got[SIZE];
    read_buffer(buffers[2], 0, got, sizeof got);
    for (size_t i = 0; i < SIZE; i++)
        if (!is_close(got[i], c[i], 1e-4))
            ck_abort_msg("c[%zu] is %g, not %g", i, got[i], c[i]);
}

static void check_sgemm(clinear_layout layout, clinear_transpose a_form, clinear_transpose b_form,
                        size_t m, size_t n, size_t k)
{
    ASSERT_OK(clinear_sgemm(context, layout, a_form, b_form, m, n, k, 0.5F, buffers[0], OFFSET, LD,
                            buffers[1], OFFSET, LD, -0.25F, buffers[2], OFFSET, LD, NULL, NULL,
                            &error));
    for (size_t i = 0; i < m; i++) {
        for (size_t j = 0; j < n; j++) {
            double sum = 0;
            for (size_t l = 0; l < k; l++)
                sum +=
                    (double)a[index_of(layout, a_form, i, l)] * b[index_of(layout, b_form, l, j)];
            float *out = &c[index_of(layout, CLINEAR_NO_TRANS, i, j)];
            *out = (float)(0.5 * sum - 0.25 * *out);
        }
    }
    assert_c();
}

START_TEST(sgemm_has_every_form)
{
    for (int form = 0; form < 8; form++) {
        check_sgemm(layouts[form & 1], transposes[form >> 1 & 1], transposes[form >> 2], 67, 70,
                    35);
        check_sgemm(layouts[form & 1], transposes[form >> 1 & 1], transposes[form >> 2], 70, 19,
                    35);
    }
}
END_TEST

START_TEST(sgemv_has_every_form)
{
    enum { M = 70, N = 37, X_INC = 2, Y_INC = 3 };
    for (int form = 0; form < 4; form++) {
        clinear_layout layout = layouts[form & 1];
        clinear_transpose a_form = transposes[form >> 1];
        ASSERT_OK(clinear_sgemv(context, layout, a_form, M, N, 2, buffers[0], OFFSET, LD,
                                buffers[1], 1, X_INC, 0.5F, buffers[2], 2, Y_INC, NULL, NULL,
                                &error));
        for (size_t i = 0; i < (a_form == CLINEAR_TRANS ? N : M); i++) {
            double sum = 0;
            for (size_t l = 0; l < (a_form == CLINEAR_TRANS ? M : N); l++)
                sum += (double)a[index_of(layout, a_form, i, l)] * b[1 + l * X_INC];
            c[2 + i * Y_INC] = (float)(2 * sum + 0.5 * c[2 + i * Y_INC]);
        }
        assert_c();
    }
}
END_TEST

START_TEST(matvec_takes_offsets_and_gives_an_event)
{
    enum { N = 5, K = 64, W_OFFSET = 36 };
    uint8_t w[W_OFFSET + N * K / 32 * 34] = {0};
    random_blocks(&(random_state){3}, CLINEAR_Q8_0, w + W_OFFSET, N * K / 32);
    cl_mem weights = new_buffer(w, sizeof w);
    cl_event done;
    ASSERT_OK(clinear_matvec(context, CLINEAR_Q8_0, N, K, weights, W_OFFSET, buffers[1], 7,
                             buffers[2], 9, NULL, &done, &error));
    ck_assert_int_eq(clWaitForEvents(1, &done), CL_SUCCESS);
    ASSERT_OK(clinear_reference(CLINEAR_Q8_0, w + W_OFFSET, N, K, b + 7, 1, c + 9, &error));
    assert_c();
    clReleaseEvent(done);
    clReleaseMemObject(weights);
}
END_TEST

START_TEST(bad_arguments_leave_c_alone)
{
    ASSERT_FAILS(clinear_sgemv(context, (clinear_layout)0, CLINEAR_TRANS, 2, 2, 1, buffers[0], 0, 2,
                               buffers[1], 0, 1, 0, buffers[2], 0, 1, NULL, NULL, &error),
                 CLINEAR_INVALID_ARGUMENT, "layout");
    ASSERT_FAILS(clinear_sgemv(context, CLINEAR_ROW_MAJOR, CLINEAR_TRANS, 2, 2, 1, buffers[0], 0, 2,
                               buffers[1], 0, 0, 0, buffers[2], 0, 1, NULL, NULL, &error),
                 CLINEAR_INVALID_ARGUMENT, "x_inc");
    ASSERT_FAILS(clinear_matvec(context, CLINEAR_F32, 2, 2, buffers[0], 0, buffers[1],
                                UINT64_MAX / 4 + 1, buffers[2], 0, NULL, NULL, &error),
                 CLINEAR_INVALID_ARGUMENT, "x needs");
    assert_c();
}
END_TEST

START_TEST(an_empty_a_leaves_y_alone)
{
    for (int form = 0; form < 4; form++)
        ASSERT_OK(clinear_sgemv(context, CLINEAR_ROW_MAJOR, transposes[form & 1], form & 2 ? 0 : 5,
                                form & 2 ? 5 : 0, 1, buffers[0], 0, LD, buffers[1], 0, 1, 3,
                                buffers[2], 0, 1, NULL, NULL, &error));
    assert_c();
}
END_TEST

START_TEST(an_empty_sum_ignores_alpha)
{
    ASSERT_OK(clinear_sgemm(context, CLINEAR_ROW_MAJOR, CLINEAR_NO_TRANS, CLINEAR_NO_TRANS, 2, 3, 0,
                            _i ? NAN : INFINITY, buffers[0], 0, 1, buffers[1], 0, 3, 2, buffers[2],
                            0, 0, NULL, NULL, &error));
    for (size_t i = 0; i < 6; i++)
        c[i] *= 2;
    assert_c();
}
END_TEST

static clinear_status gemm_of(uint64_t m, uint64_t n, const uint64_t offsets[3],
                              const uint64_t lds[3], clinear_error *error)
{
    return clinear_sgemm(context, CLINEAR_ROW_MAJOR, CLINEAR_NO_TRANS, CLINEAR_NO_TRANS, m, n, 4, 1,
                         buffers[0], offsets[0], lds[0], buffers[1], offsets[1], lds[1], 0,
                         buffers[2], offsets[2], lds[2], NULL, NULL, error);
}

/* A thin n makes b the x of the plan, and a thin m makes it the w. */
START_TEST(messages_name_the_calls_own_arguments)
{
    static const char *const too_short[] = {"a needs", "b needs", "c needs"};
    static const char *const too_narrow[] = {"a_ld is 2, but must be at least 4", "b_ld is 2",
                                             "c_ld is 2"};
    for (size_t i = 0; i < 3; i++) {
        uint64_t none[3] = {0}, wrong[3] = {0}, m = _i ? 3 : 5, n = _i ? 5 : 3;
        wrong[i] = SIZE;
        ASSERT_FAILS(gemm_of(m, n, wrong, none, &error), CLINEAR_INVALID_ARGUMENT, too_short[i]);
        wrong[i] = 2;
        ASSERT_FAILS(gemm_of(m, n, none, wrong, &error), CLINEAR_INVALID_ARGUMENT, too_narrow[i]);
    }
    ASSERT_FAILS(clinear_sgemv(context, CLINEAR_ROW_MAJOR, CLINEAR_NO_TRANS, 2, 2, 1, buffers[0], 0,
                               2, buffers[1], 0, _i ? 1 : (uint64_t)-1, 0, buffers[2], 0,
                               (uint64_t)-1, NULL, NULL, &error),
                 CLINEAR_INVALID_ARGUMENT,
                 _i ? "y_inc is -1, and negative" : "x_inc is -1, and negative");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("blas");
    TCase *tests = device_case(suite, "blas");
    tcase_add_checked_fixture(tests, make_buffers, free_buffers);
    tcase_add_test(tests, sgemm_has_every_form);
    tcase_add_test(tests, sgemv_has_every_form);
    tcase_add_test(tests, matvec_takes_offsets_and_gives_an_event);
    tcase_add_test(tests, bad_arguments_leave_c_alone);
    tcase_add_test(tests, an_empty_a_leaves_y_alone);
    tcase_add_loop_test(tests, an_empty_sum_ignores_alpha, 0, 2);
    tcase_add_loop_test(tests, messages_name_the_calls_own_arguments, 0, 2);
    return suite;
}

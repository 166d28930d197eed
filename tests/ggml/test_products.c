/* The plug-in's products agree with those of ggml's CPU backend. Needs a device. */
#include "base/error.h"
#include "ggml/rig.h"
#include "support/suite.h"

#include <stdlib.h>

enum { K = 256, N = 72, EXPERTS = 5, PICKS = 3 };

/* With 32 MiB in all, a stage holds this many rows: enough for threads to share the copying. */
enum { STAGE_ROWS = 1024 };

static const int64_t batches[] = {1, 20, STAGE_ROWS, 2 * STAGE_ROWS + 1};

static void start_small(void)
{
    setenv("CLINEAR_MEMORY_MIB", "32", true);
    rig_start();
}

static struct ggml_tensor *times(struct ggml_tensor *w, struct ggml_tensor *x)
{
    return ggml_mul_mat(rig_nodes, w, x);
}

static void assert_product(rig_weights w, struct ggml_tensor *x)
{
    rig_assert_agree(times(w.ours, x), times(w.twin, x));
}

START_TEST(every_format_is_computed)
{
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        if (type->supported)
            assert_product(rig_add_weights(type->type, K, N, 1), rig_add_floats(K, 1, 1));
}
END_TEST

START_TEST(every_batch_size_is_computed)
{
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, N, 1);
    for (size_t i = 0; i < CLN_COUNT(batches); i++)
        assert_product(w, rig_add_floats(K, batches[i], 1));
    assert_product(w, rig_add_floats(K, 0, 1));
}
END_TEST

START_TEST(x_may_be_a_view)
{
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, N, 1);
    struct ggml_tensor *wide = rig_add_floats(K + 8, 4, 5);
    struct ggml_tensor *x = ggml_view_3d(rig_nodes, wide, K, 4, 5, wide->nb[1], wide->nb[2], 12);
    assert_product(w, x);
    assert_product(w, ggml_permute(rig_nodes, x, 0, 2, 1, 3));
}
END_TEST

static struct ggml_tensor *last_rows(struct ggml_tensor *w)
{
    return ggml_view_2d(rig_nodes, w, K, N, w->nb[1], N * w->nb[1]);
}

START_TEST(w_may_be_a_view)
{
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, 2L * N, 1);
    assert_product((rig_weights){last_rows(w.ours), last_rows(w.twin)}, rig_add_floats(K, 1, 1));
}
END_TEST

/* The plan is reused, and so would x be, but for its last value. */
START_TEST(a_change_to_x_is_seen)
{
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, N, 1);
    struct ggml_tensor *x = rig_add_floats(K, 20, 1);
    assert_product(w, x);
    assert_product(w, x);
    ((float *)x->data)[ggml_nelements(x) - 1] = 5;
    assert_product(w, x);
}
END_TEST

/* One run of products, of which two share their x and one feeds the next, as with a LoRA. */
static struct ggml_tensor *adapted(struct ggml_tensor *w, struct ggml_tensor *down,
                                   struct ggml_tensor *up, struct ggml_tensor *x)
{
    return ggml_add(rig_nodes, times(w, x), times(up, times(down, x)));
}

START_TEST(a_run_of_products_keeps_its_order)
{
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, N, 1);
    rig_weights down = rig_add_weights(GGML_TYPE_Q8_0, K, K, 1);
    rig_weights up = rig_add_weights(GGML_TYPE_Q8_0, K, N, 1);
    struct ggml_tensor *x = rig_add_floats(K, batches[_i], 1);
    rig_assert_agree(adapted(w.ours, down.ours, up.ours, x),
                     adapted(w.twin, down.twin, up.twin, x));
}
END_TEST

static void assert_experts(int64_t x_rows_per_token, int64_t tokens)
{
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, N, EXPERTS);
    struct ggml_tensor *x = rig_add_floats(K, x_rows_per_token, tokens);
    struct ggml_tensor *picks = rig_add_picks(EXPERTS, PICKS, tokens);
    rig_assert_agree(ggml_mul_mat_id(rig_nodes, w.ours, x, picks),
                     ggml_mul_mat_id(rig_nodes, w.twin, x, picks));
}

START_TEST(experts_may_share_their_x)
{
    assert_experts(1, batches[_i]);
}
END_TEST

START_TEST(experts_may_each_have_an_x)
{
    assert_experts(PICKS, batches[_i]);
}
END_TEST

START_TEST(a_pick_past_the_stack_fails)
{
    rig_weights w = rig_add_weights(GGML_TYPE_Q8_0, K, N, EXPERTS);
    struct ggml_tensor *picks = rig_add_picks(EXPERTS, PICKS, 1);
    ((int32_t *)picks->view_src->data)[1] = EXPERTS;
    struct ggml_tensor *y = ggml_mul_mat_id(rig_nodes, w.ours, rig_add_floats(K, 1, 1), picks);
    ck_assert_int_eq(rig_compute(y), GGML_STATUS_FAILED);
    ck_assert_ptr_nonnull(strstr(rig_log, "has no expert 5"));
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("products");
    tcase_add_checked_fixture(tests, rig_set_up, rig_tear_down);
    tcase_add_checked_fixture(tests, start_small, NULL);
    tcase_set_timeout(tests, 300);
    tcase_add_test(tests, every_format_is_computed);
    tcase_add_test(tests, every_batch_size_is_computed);
    tcase_add_test(tests, x_may_be_a_view);
    tcase_add_test(tests, w_may_be_a_view);
    tcase_add_test(tests, a_change_to_x_is_seen);
    tcase_add_loop_test(tests, a_run_of_products_keeps_its_order, 0, CLN_COUNT(batches));
    tcase_add_loop_test(tests, experts_may_share_their_x, 0, CLN_COUNT(batches));
    tcase_add_loop_test(tests, experts_may_each_have_an_x, 0, CLN_COUNT(batches));
    tcase_add_test(tests, a_pick_past_the_stack_fails);
    Suite *suite = suite_create("plug-in");
    suite_add_tcase(suite, tests);
    return suite;
}

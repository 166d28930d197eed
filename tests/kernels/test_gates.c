/* Gates and picked rows, with every strategy. */
#include "support/edges.h"

static const layout by_rows = {.cuts = 2, .cut_rows_only = true};

START_TEST(a_gate_and_picked_rows_combine_with_all_else)
{
    product all = {7,
                   37,
                   96,
                   3,
                   .x = by_rows,
                   .w = by_rows,
                   .y = by_rows,
                   .residual = by_rows,
                   .has_bias = true,
                   .has_residual = true,
                   .has_expression = true,
                   .has_gate = true,
                   .picks_rows = true,
                   .alpha = 0.5F,
                   .activation = CLINEAR_SILU,
                   .kernel = clinear_strategy_at((size_t)_i)};
    all.w.type = CLINEAR_Q8_0;
    all.numerics = usual_numerics(all.kernel);
    for (all.seed = 0; all.seed < 4; all.seed++) {
        all.expert_count = all.seed % 2 ? 4 : 0;
        check_product(&all);
    }
}
END_TEST

START_TEST(a_team_does_a_gate_in_one_launch)
{
    const char *const kernels[] = {"team:lanes=1x2x32,each=1x4,adjacent=8,fixed=1",
                                   "team:each=3x2,slice=8"};
    product gated = {
        .w.type = _i ? CLINEAR_F16 : CLINEAR_Q4_K, .has_gate = true, .activation = CLINEAR_GELU};
    ck_assert(check_edges(gated, kernels[_i]));
    gated.m = 1, gated.n = 21, gated.k = 1280, gated.kernel = kernels[_i];
    ck_assert_uint_eq(check_product(&gated).launches, 1);
}
END_TEST

START_TEST(a_gate_is_exact_and_may_end_inside_a_word_or_be_empty)
{
    product gated = {2,
                     3,
                     96,
                     .w = {CLINEAR_Q8_0, .tight = true},
                     .has_gate = true,
                     .has_bias = true,
                     .activation = CLINEAR_RELU,
                     .numerics = CLINEAR_EXACT,
                     .kernel = "simple"};
    ck_assert_uint_eq(check_product(&gated).launches, 2);
    gated.k = 0;
    check_product(&gated);
    gated.beta = 1;
    ck_assert(!try_product(&gated).supported);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("gates");
    TCase *tests = device_case(suite, "gates");
    add_sampled_loop(tests, a_gate_and_picked_rows_combine_with_all_else, (int)strategy_count(), 3);
    add_shared_loop(tests, a_team_does_a_gate_in_one_launch, 2);
    tcase_add_test(tests, a_gate_is_exact_and_may_end_inside_a_word_or_be_empty);
    return suite;
}

/* The kernels that clinear chooses by itself, at the sizes where other libraries have gone wrong.
 */
#include "kernels/rules.h"
#include "support/product.h"

START_TEST(the_last_group_stays_inside_y)
{
    static const size_t rows[] = {1, 3, 65, 51865};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        check_product(&(product){1, rows[i], 64, .w.type = CLINEAR_Q8_0});
}
END_TEST

/* With a built-in stride the last tile moves back over the one before. */
START_TEST(no_output_is_added_to_twice)
{
    check_product(&(product){3, 21, 512, .w.type = CLINEAR_Q8_0, .beta = 2,
                             .kernel = "team:each=1x8,fixed=1"});
}
END_TEST

START_TEST(the_sum_stays_inside_x)
{
    static const size_t depths[] = {32, 96, 576, 896, 32768};
    for (size_t i = 0; i < sizeof depths / sizeof *depths; i++)
        check_product(&(product){1, 5, depths[i], .w.type = CLINEAR_Q8_0});
}
END_TEST

/* Some runtimes cap a work-item's loops, and say nothing. */
START_TEST(long_rows_are_summed_to_the_end)
{
    check_product(&(product){17, 5, 32768, .w.type = CLINEAR_Q8_0});
    check_product(&(product){17, 5, 32768, .w.type = CLINEAR_Q8_0, .numerics = CLINEAR_EXACT});
    check_product(&(product){1, 5, 32768, .w.type = CLINEAR_F32, .numerics = CLINEAR_EXACT});
}
END_TEST

START_TEST(tiles_need_not_be_square)
{
    check_product(&(product){67, 131, 96, .w.type = CLINEAR_F32});
    check_product(&(product){67, 131, 96, .w.type = CLINEAR_Q8_0});
}
END_TEST

START_TEST(both_sides_of_every_threshold_are_right)
{
    const cln_rule *rule;
    for (size_t i = 0; (rule = cln_rule_at(CLN_PRODUCT, i)); i++)
        for (size_t side = 0; side < 3; side++)
            check_product(&(product){(rule->max_m > 1 ? rule->max_m - 1 + side : 1 + side),
                                     rule->max_n ? rule->max_n - 1 + side : 9,
                                     rule->max_k ? rule->max_k - 64 + 64 * side : 64,
                                     .w.type = CLINEAR_Q8_0, .seed = i});
}
END_TEST

START_TEST(weights_may_start_anywhere_and_end_inside_a_word)
{
    static const size_t offsets[] = {2, 32, 34};
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++)
        check_product(
            &(product){1, 7, 96, .w = {CLINEAR_Q8_0, .offset = offsets[i], .tight = true}});
    check_product(
        &(product){1, 7, 96, .w = {CLINEAR_MXFP4, .offset = 2, .tight = true}, .kernel = "team"});
    check_product(
        &(product){3, 7, 256, .w = {CLINEAR_Q4_K, .offset = 2, .tight = true}, .kernel = "tile"});
}
END_TEST

START_TEST(no_rows_is_no_work_and_no_depth_writes_zeros)
{
    ck_assert_uint_eq(check_product(&(product){0, 5, 32, .w.type = CLINEAR_Q8_0}).launches, 0);
    ck_assert_uint_eq(check_product(&(product){5, 0, 32, .w.type = CLINEAR_Q8_0}).launches, 0);
    check_product(&(product){3, 5, 0, .w.type = CLINEAR_Q8_0});
    check_product(
        &(product){3, 5, 0, .w.type = CLINEAR_Q8_0, .beta = 2, .has_bias = true, .kernel = "tile"});
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shapes");
    TCase *tests = device_case(suite, "shapes");
    tcase_add_test(tests, the_last_group_stays_inside_y);
    tcase_add_test(tests, no_output_is_added_to_twice);
    tcase_add_test(tests, the_sum_stays_inside_x);
    tcase_add_test(tests, long_rows_are_summed_to_the_end);
    tcase_add_test(tests, tiles_need_not_be_square);
    tcase_add_test(tests, both_sides_of_every_threshold_are_right);
    tcase_add_test(tests, weights_may_start_anywhere_and_end_inside_a_word);
    tcase_add_test(tests, no_rows_is_no_work_and_no_depth_writes_zeros);
    return suite;
}

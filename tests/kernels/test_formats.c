/* Formats x strategies x edge sizes, all from the tables. */
#include "support/edges.h"

/* Where a strategy has exact numerics they are the stricter test of the same code, so the quick run
 * builds its fast program for two formats only. */
START_TEST(every_strategy_computes_the_format)
{
    clinear_type type = clinear_type_at((size_t)_i)->type;
    bool both = test_depth() > 1 || type == CLINEAR_Q8_0 || type == CLINEAR_F32;
    size_t exact_strategies = 0;
    for (size_t strategy = 0; strategy < strategy_count(); strategy++) {
        product base = {.w.type = type, .numerics = CLINEAR_EXACT, .seed = type};
        bool exact = check_strategy_edges(base, strategy);
        exact_strategies += exact;
        base.numerics = CLINEAR_FAST;
        if (both || !exact)
            ck_assert_msg(check_strategy_edges(base, strategy), "%s is refused",
                          clinear_strategy_at(strategy));
    }
    ck_assert_uint_ge(exact_strategies, 3);
}
END_TEST

/* Rows start anywhere that they may, and the buffer ends with the last one, often inside a word. A
 * runtime that checks bounds sees any read beyond it. */
START_TEST(rows_may_be_unaligned_and_end_with_the_buffer)
{
    const clinear_type_info *type = clinear_type_at((size_t)_i);
    size_t alignment = type->type == CLINEAR_F32 ? 4 : 2 - type->block_bytes % 2;
    product base = {
        .x = {.offset = 4, .row_multiple = 4, .tight = true},
        .w = {type->type, .offset = alignment, .row_multiple = alignment, .tight = true},
        .y = {.tight = true},
    };
    for (size_t strategy = 0; strategy < strategy_count(); strategy++)
        ck_assert(check_strategy_edges(base, strategy));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("formats");
    int supported = 0;
    while (clinear_type_at((size_t)supported)->supported)
        supported++;
    add_shared_loop(device_case(suite, "aligned"), every_strategy_computes_the_format, supported);
    if (test_depth() > 1)
        add_shared_loop(device_case(suite, "unaligned"),
                        rows_may_be_unaligned_and_end_with_the_buffer, supported);
    return suite;
}

/* Formats x strategies x slices x edge sizes, all from the tables. */
#include "kernels/choice.h"
#include "op/context.h"
#include "support/edges.h"
#include "support/known.h"

#include <stdio.h>

/* Building takes the time. So the quick run has two formats in every strategy, and some of the rest
 * in one, which the seed picks. */
static bool has_turn(size_t format, size_t turn, size_t turns)
{
    return test_depth() > 1 || (format + test_seed()) % turns == turn;
}

/* `team` has a test of its own. */
static bool is_in_this_run(size_t format, size_t strategy)
{
    static const char *const in_turn[] = {"simple", "stream", "tile",  "dots",
                                          "panel",  "crew",   "patch", "quilt"};
    clinear_type type = supported_type(format)->type;
    bool is_in = test_depth() > 1 || type == CLINEAR_Q8_0 || type == CLINEAR_F32;
    for (size_t i = 0; i < CLN_COUNT(in_turn); i++)
        is_in |= strcmp(clinear_strategy_at(strategy), in_turn[i]) == 0 &&
                 has_turn(format, i, 2 * CLN_COUNT(in_turn));
    return is_in;
}

/* Where a strategy has exact numerics, they are the stricter test of the same code. Between them
 * the strategies have slices of 4, 8, 16 and, in vectors, 32. */
START_TEST(every_strategy_computes_the_format)
{
    clinear_type type = supported_type((size_t)_i)->type;
    bool both = type == CLINEAR_Q8_0 || type == CLINEAR_F32;
    size_t exact_strategies = 0;
    for (size_t strategy = 0; strategy < strategy_count(); strategy++) {
        const char *name = clinear_strategy_at(strategy);
        if (!is_in_this_run((size_t)_i, strategy) || !takes_type(name, type))
            continue;
        product base = {.w.type = type, .numerics = CLINEAR_EXACT, .seed = type};
        bool exact = check_strategy_edges(base, strategy);
        exact_strategies += exact;
        base.numerics = usual_numerics(name);
        if (both || !exact)
            ck_assert_msg(check_strategy_edges(base, strategy), "%s is refused", name);
    }
    ck_assert(exact_strategies >= 3 || !both);
    const char *rounding = "stream:each=1x16,depth=1024,rounds=1";
    if (takes_type(rounding, type) && has_turn((size_t)_i, 0, 7))
        ck_assert(check_edges((product){.w.type = type, .numerics = CLINEAR_ROUNDED}, rounding));
}
END_TEST

/* A team scales whole dot products. Only a slice of 32 has two scales. */
START_TEST(every_slice_computes_the_format)
{
    const clinear_type_info *type = supported_type((size_t)_i);
    unsigned least = test_depth() > 1 ? 4 : type->block_values > 1 ? 32 : 64;
    for (unsigned slice = least; slice <= 32 && has_turn((size_t)_i, 0, 4); slice *= 2) {
        char kernel[32];
        snprintf(kernel, sizeof kernel, "team:each=1x2,slice=%u", slice);
        ck_assert(check_edges((product){.w.type = type->type, .seed = slice}, kernel));
    }
}
END_TEST

START_TEST(the_first_choice_is_what_runs)
{
    product matvec = {1, 70, 768, .w.type = supported_type((size_t)_i)->type};
    cln_job job = known_job(matvec.w.type, matvec.m, matvec.n, matvec.k, CLINEAR_FAST);
    cln_kernel kernel;
    char name[CLN_KERNEL_NAME_SIZE];
    ck_assert(cln_choice_next(&(cln_choice){.job = &job, .profile = &context->profile}, &kernel));
    cln_kernel_name(&kernel, name);
    outcome result = check_product(&matvec);
    ck_assert_str_eq(result.kernel, name);
}
END_TEST

/* Rows start anywhere that they may, and the buffer ends with the last one, often inside a word. A
 * runtime that checks bounds sees any read beyond it. */
START_TEST(rows_may_be_unaligned_and_end_with_the_buffer)
{
    const clinear_type_info *type = supported_type((size_t)_i);
    size_t alignment = type->type == CLINEAR_F32 ? 4 : 2 - type->block_bytes % 2;
    product base = {
        .x = {.offset = 4, .row_multiple = 4, .tight = true},
        .w = {type->type, .offset = alignment, .row_multiple = alignment, .tight = true},
        .y = {.tight = true},
    };
    for (size_t strategy = 0; strategy < strategy_count(); strategy++) {
        base.numerics = usual_numerics(clinear_strategy_at(strategy));
        ck_assert(check_strategy_edges(base, strategy) ==
                  takes_type(clinear_strategy_at(strategy), type->type));
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("formats");
    int supported = supported_type_count();
    TCase *tests = device_case(suite, "aligned");
    add_sampled_loop(tests, every_strategy_computes_the_format, supported, 3);
    add_sampled_loop(tests, every_slice_computes_the_format, supported, 2);
    add_sampled_loop(tests, the_first_choice_is_what_runs, supported, 9);
    if (test_depth() > 1)
        add_shared_loop(device_case(suite, "unaligned"),
                        rows_may_be_unaligned_and_end_with_the_buffer, supported);
    return suite;
}

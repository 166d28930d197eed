/* Where `clinear advise` puts a model. */
#include "cli/advise/fit.h"
#include "support/suite.h"

#define GIB(count) ((uint64_t)((count)*1073741824.0))

/* Qwen3-30B-A3B in 4 bits. Its cache takes 96 KiB a token, and its logits 0.3 GiB. */
static const cli_model mixture = {.path = "big.gguf",
                                  .layers = 48,
                                  .width = 2048,
                                  .vocabulary = 151936,
                                  .bytes = GIB(17),
                                  .expert_bytes = GIB(16),
                                  .attention_layers = 48,
                                  .cache_heads = 4,
                                  .key_width = 128,
                                  .value_width = 128};

static const struct {
    cli_room room;
    cli_fit fit;
} cases[] = {
    {{GIB(21), GIB(32), false}, {32768, .layers = CLI_ALL_LAYERS}},
    {{GIB(20), GIB(32), false}, {32768, .shrinks_cache = true, .layers = CLI_ALL_LAYERS}},
    {{GIB(8), GIB(32), false}, {32768, .leaves_experts = true, .layers = CLI_ALL_LAYERS}},
    {{GIB(4), GIB(32), false},
     {32768, .shrinks_cache = true, .leaves_experts = true, .layers = CLI_ALL_LAYERS}},
    {{GIB(2), GIB(32), false}, {32768, .leaves_experts = true, .layers = 19}},
    {{GIB(0.25), GIB(32), false}, {32768, .layers = 0}},
    {{0, GIB(20), false}, {32768, .shrinks_cache = true}},
    {{GIB(9), GIB(18), true},
     {8192, .shrinks_cache = true, .leaves_experts = true, .layers = CLI_ALL_LAYERS}},
};

START_TEST(the_cheapest_saving_that_fits_is_made)
{
    const cli_fit got = cli_fit_model(&mixture, 32768, cases[_i].room), *wanted = &cases[_i].fit;
    ck_assert_uint_eq(got.context, wanted->context);
    ck_assert_uint_eq(got.layers, wanted->layers);
    ck_assert_int_eq(got.shrinks_cache, wanted->shrinks_cache);
    ck_assert_int_eq(got.leaves_experts, wanted->leaves_experts);
}
END_TEST

START_TEST(a_model_that_outgrows_the_machine_is_refused)
{
    cli_model model = mixture;
    model.bytes = GIB(1e6);
    ASSERT_FAILS(
        cli_model_check_size(&model, &(clinear_device_info){.memory_bytes = GIB(8)}, &error),
        CLINEAR_INVALID_ARGUMENT, "choose a smaller model");
    ASSERT_OK(
        cli_model_check_size(&model, &(clinear_device_info){.memory_bytes = GIB(1e6)}, &error));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("fit");
    TCase *tests = tcase_create("fit");
    tcase_add_loop_test(tests, the_cheapest_saving_that_fits_is_made, 0,
                        sizeof cases / sizeof *cases);
    tcase_add_test(tests, a_model_that_outgrows_the_machine_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}

/* bench, check and tune, on a driver that miscompiles. */
#include "cli/cli.h"
#include "driver/double.h"
#include "files/scratch.h"
#include "support/array.h"

#include <signal.h>
#include <stdlib.h>

/* A small memory keeps the rotation of weights short. */
static void set_up(void)
{
    enter_scratch();
    setenv("CLINEAR_CACHE_DIR", "cache", 1);
    ck_assert(freopen("out", "w", stdout) && freopen("err", "w", stderr));
    driver = (driver_double){
        .memory_bytes = 1 << 20, .find = "QUANT_ZERO 8", .replacement = "QUANT_ZERO 7"};
}

static void assert_holds(const char *path, const char *words)
{
    fflush(NULL);
    ck_assert_msg(strstr(read_text(path), words), "no \"%s\" in: %s", words, read_text(path));
}

static const cli_arguments q4_0 = {
    .types = {CLINEAR_Q4_0}, .type_count = 1, .shapes = {{1, 64, 512}}, .shape_count = 1};

START_TEST(check_passes_a_sound_kernel_and_fails_a_broken_one)
{
    ASSERT_OK(cli_check(&q4_0, &error));
    assert_holds("out", "2 right, 0 wrong");
    assert_holds("out", "verdict   PASS");
    driver.sabotaged = "EXACT 0";
    ASSERT_FAILS(cli_check(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "wrong results");
    assert_holds("out", "WRONG     Q4_0 fast 1x133x4608");
    assert_holds("out", "1 right, 1 wrong");
    assert_holds("out", "verdict   FAIL");
}
END_TEST

START_TEST(a_wrong_result_fails_the_benchmark)
{
    driver.sabotaged = "EXACT 0";
    ASSERT_FAILS(cli_bench(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "wrong result for Q4_0");
    assert_holds("out", "WRONG");
}
END_TEST

/* The first other kernel that is tried has two rows of x. It is broken, and Ctrl-C comes as it is
 * built. */
START_TEST(tune_rejects_wrong_kernels_and_survives_an_interrupt)
{
    driver.sabotaged = "M_EACH 2";
    driver.type = CL_DEVICE_TYPE_CPU;
    driver.signal_on_sabotage = SIGINT;
    ASSERT_FAILS(cli_tune(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "interrupted");
    assert_holds("err", "rejected stream:each=2x64");
    assert_holds("out", "kept for later runs: 0");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("commands");
    TCase *tests = slow_case(suite, "commands");
    tcase_add_checked_fixture(tests, set_up, leave_scratch);
    tcase_add_test(tests, check_passes_a_sound_kernel_and_fails_a_broken_one);
    tcase_add_test(tests, a_wrong_result_fails_the_benchmark);
    tcase_add_test(tests, tune_rejects_wrong_kernels_and_survives_an_interrupt);
    return suite;
}

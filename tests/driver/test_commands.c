/* bench, check and tune, on a driver that miscompiles. */
#include "cli/cli.h"
#include "driver/double.h"
#include "files/scratch.h"
#include "support/array.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* By its report: the check then has two more cases. */
static bool rounds(void)
{
    fflush(NULL);
    return !strstr(
        read_text("out"),
        "portable dot, portable halves, portable lookup, portable tiles, portable fma16");
}

static const cli_arguments q4_0 = {
    .types = {CLINEAR_Q4_0}, .type_count = 1, .shapes = {{1, 64, 512}}, .shape_count = 1};

START_TEST(check_passes_a_sound_kernel_and_fails_a_broken_one)
{
    char name[250] = "";
    driver.name = driver.driver_version = memset(name, 'a', sizeof name - 1);
    ASSERT_OK(cli_check(&q4_0, &error));
    assert_holds("out", rounds() ? "4 right, 0 wrong, 0 not" : "2 right, 0 wrong, 0 not");
    assert_holds("out", "verdict   PASS");
    driver.sabotaged = "IN_ORDER 0";
    ASSERT_FAILS(cli_check(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "wrong results");
    assert_holds("out", "WRONG     Q4_0 fast 1x133x4608");
    assert_holds("out", rounds() ? "1 right, 3 wrong" : "1 right, 1 wrong");
    assert_holds("out", "verdict   FAIL");
}
END_TEST

START_TEST(check_counts_a_default_kernel_that_gave_way)
{
    driver.type = CL_DEVICE_TYPE_CPU;
    driver.sabotaged = "depth=16384,unroll=2,rounds=0";
    driver.find = "compute(&p", driver.replacement = "unknown(&p";
    ASSERT_OK(cli_check(&q4_0, &error));
    assert_holds("out", "not built Q4_0 fast 1x133x4608");
    assert_holds("out", rounds() ? "4 right, 0 wrong, 1 not" : "2 right, 0 wrong, 1 not");
}
END_TEST

START_TEST(check_tells_a_compiler_that_builds_nothing_from_wrong_results)
{
    driver.sabotaged = "#define";
    driver.sabotage_code = CL_BUILD_PROGRAM_FAILURE;
    ASSERT_FAILS(cli_check(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "compiler builds no kernel");
    assert_holds("out", "0 right, 0 wrong, 2 not built");
    assert_holds("out", "verdict   FAIL");
}
END_TEST

START_TEST(a_wrong_result_fails_the_benchmark)
{
    driver.sabotaged = "IN_ORDER 0";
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

static void prefer_a_slow_kernel(const cli_shape *shape)
{
    ASSERT_OK(clinear_open(NULL, &context, &error));
    cl_mem in = new_buffer(NULL, 1 << 20), out = new_buffer(NULL, 1 << 20);
    const clinear_plan_desc desc = {.size = sizeof desc,
                                    .m = shape->m,
                                    .n = shape->n,
                                    .k = shape->k,
                                    .x.buffer = in,
                                    .w = {in, .type = CLINEAR_Q4_0},
                                    .y.buffer = out,
                                    .kernel = "tile:lanes=32x8x1"};
    clinear_plan *plan;
    ASSERT_OK(clinear_plan_create(context, &desc, &plan, &error));
    ASSERT_OK(clinear_plan_prefer(plan, &error));
    clinear_plan_free(plan);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    close_context();
}

/* Ctrl-C comes as the default is built, which ends the search after its turn. */
START_TEST(tune_tries_the_default_again)
{
    prefer_a_slow_kernel(q4_0.shapes);
    driver.type = CL_DEVICE_TYPE_CPU;
    driver.sabotaged = driver.find = driver.replacement =
        "Q4_0 stream:each=1x64,depth=16384,unroll=2";
    driver.signal_on_sabotage = SIGINT;
    ASSERT_FAILS(cli_tune(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "interrupted");
    assert_holds("out", "faster with stream:each=1x64,depth=16384,unroll=2");
}
END_TEST

static void start_hanging(void)
{
    driver.hangs = true;
}

START_TEST(tune_gives_up_on_a_kernel_that_never_ends)
{
    pid_t child = fork();
    if (child == 0) {
        driver.type = CL_DEVICE_TYPE_CPU;
        driver.sabotaged = driver.find = driver.replacement = "define M_EACH 2";
        driver.on_sabotage = start_hanging;
        cli_tune(&q4_0, &(clinear_error){0});
        _exit(EXIT_SUCCESS);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1);
    assert_holds("err", "stream:each=2x64,depth=16384,unroll=2,rounds=0 has not ended after");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("commands");
    TCase *tests = slow_case(suite, "commands");
    tcase_add_checked_fixture(tests, set_up, leave_scratch);
    tcase_add_test(tests, check_passes_a_sound_kernel_and_fails_a_broken_one);
    tcase_add_test(tests, check_tells_a_compiler_that_builds_nothing_from_wrong_results);
    tcase_add_test(tests, a_wrong_result_fails_the_benchmark);
    tcase_add_test(tests, tune_rejects_wrong_kernels_and_survives_an_interrupt);
    tcase_add_test(tests, check_counts_a_default_kernel_that_gave_way);
    tcase_add_test(tests, tune_tries_the_default_again);
    tcase_add_test(tests, tune_gives_up_on_a_kernel_that_never_ends);
    return suite;
}

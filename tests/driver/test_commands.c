/* bench, check, report and tune, on a driver that miscompiles. */
#include "cli/check/checkup.h"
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

#define FIRST_CHALLENGER "each=1x64,depth=16384,unroll=1,rounds=0"

static const cli_arguments q4_0 = {
    .types = {CLINEAR_Q4_0}, .type_count = 1, .shapes = {{1, 64, 512}}, .shape_count = 1};

START_TEST(check_passes_a_sound_kernel_and_fails_a_broken_one)
{
    char name[250] = "";
    driver.name = driver.driver_version = memset(name, 'a', sizeof name - 1);
    driver.type = CL_DEVICE_TYPE_CPU;
    ASSERT_OK(cli_check(&q4_0, &error));
    assert_holds("out", rounds() ? "4 right, 0 wrong, 0 not" : "2 right, 0 wrong, 0 not");
    assert_holds("out", "verdict   PASS");
    driver.sabotaged = "depth=16384,unroll=2,rounds=0";
    ASSERT_FAILS(cli_check(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "wrong results");
    assert_holds("out", "WRONG     Q4_0 fast 1x133x4608 by default: passing over Q4_0 stream");
    assert_holds("out", rounds() ? "4 right, 1 wrong" : "2 right, 1 wrong");
    assert_holds("out", "verdict   FAIL");
}
END_TEST

/* A small case has no row so long. */
static void break_long_rows(void)
{
    driver.type = CL_DEVICE_TYPE_CPU;
    driver.sabotaged = "depth=16384,unroll=2,rounds=0";
    driver.find = "s < depth / SLICE;", driver.replacement = "s<depth%4096 / 32;";
}

START_TEST(what_check_finds_wrong_is_passed_over_and_reported)
{
    break_long_rows();
    cli_arguments arguments = q4_0;
    arguments.json = true;
    ASSERT_OK(cli_write_report(&arguments, &error));
    assert_holds("out", "\"verdict\": \"FAIL\"");
    assert_holds("out", "\"wrong\": 1,");
    assert_holds("out", "\"detail\": \"stream:each=1x64,depth=16384,unroll=2,rounds=0 ");
    assert_holds("out", "\"failure\": null");
    assert_holds("out",
                 "\"passed_over\": [\n  \"Q4_0 stream:each=1x64,depth=16384,unroll=2,rounds=0: it "
                 "gives wrong results\"]");
    ck_assert_ptr_null(strstr(read_text("out"), "cache"));

    arguments.shapes[0] = (cli_shape){1, 8, 4608};
    ASSERT_OK(cli_bench(&arguments, &error));
    assert_holds("err", "passing over Q4_0 stream");
}
END_TEST

START_TEST(check_covers_the_graph)
{
    static cli_checkup state;
    driver.sabotaged = "join", driver.find = "at.x < tensor.size[0] &&",
    driver.replacement = "at.x <=tensor.size[0] &&";
    ASSERT_OK(cli_checkup_open(&state, &q4_0, &error));
    ASSERT_OK(cli_check_operation(&state, CLN_SLIDE, &error));
    ck_assert(state.counts[CLI_RIGHT] > 0 && !cli_fault_of(&state));
    ASSERT_OK(cli_check_operation(&state, CLN_JOIN, &error));
    ck_assert_ptr_nonnull(strstr(cli_fault_of(&state), "wrong results"));
    driver.sabotaged = "argsort", driver.sabotage_code = CL_BUILD_PROGRAM_FAILURE;
    ASSERT_OK(cli_check_operation(&state, CLN_SORTING, &error));
    ck_assert_uint_gt(state.counts[CLI_UNBUILT], 0);
    clinear_close(state.context);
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
    cli_arguments arguments = q4_0;
    arguments.kernels[arguments.kernel_count++] = "simple";
    driver.sabotaged = "IN_ORDER 0";
    ASSERT_FAILS(cli_bench(&arguments, &error), CLINEAR_INVALID_ARGUMENT, "wrong result for Q4_0");
    assert_holds("out", "WRONG");
}
END_TEST

/* As the next program is built. The search runs in a child, which Ctrl-C reaches too. */
static void interrupt_once_warned(void)
{
    fflush(stderr);
    if (*read_text("err"))
        raise(SIGINT);
}

static cli_arguments endless_search(void (*on_build)(void))
{
    driver.type = CL_DEVICE_TYPE_CPU;
    driver.sabotaged = driver.find = driver.replacement = "Q4_0 stream";
    driver.on_sabotage = on_build;
    cli_arguments arguments = q4_0;
    arguments.seconds = 1e3;
    return arguments;
}

START_TEST(tune_rejects_wrong_kernels_and_survives_an_interrupt)
{
    driver.also.sabotaged = FIRST_CHALLENGER, driver.also.find = driver.find,
    driver.also.replacement = driver.replacement;
    const cli_arguments arguments = endless_search(interrupt_once_warned);
    ASSERT_FAILS(cli_tune(&arguments, &error), CLINEAR_INVALID_ARGUMENT, "interrupted");
    assert_holds("err", "passing over Q4_0 stream:" FIRST_CHALLENGER ": it gives wrong results");
    assert_holds("out", "kept for later runs");
    ck_assert_ptr_null(strstr(read_text("out"), FIRST_CHALLENGER));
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
    pid_t child = fork(); /* a driver does not outlast a fork */
    if (child == 0)
        prefer_a_slow_kernel(q4_0.shapes), _exit(EXIT_SUCCESS);
    waitpid(child, NULL, 0);
    driver.type = CL_DEVICE_TYPE_CPU;
    driver.sabotaged = driver.find = driver.replacement =
        "Q4_0 stream:each=1x64,depth=16384,unroll=2";
    driver.signal_on_sabotage = SIGINT;
    ASSERT_FAILS(cli_tune(&q4_0, &error), CLINEAR_INVALID_ARGUMENT, "interrupted");
    assert_holds("out", "faster with stream:each=1x64,depth=16384,unroll=2");
}
END_TEST

/* In the first child, once the default is built. Ctrl-C comes in the next. */
static void fail_with(bool *fault)
{
    static int builds;
    interrupt_once_warned();
    *fault |= builds++ == 1 && !*read_text("err");
}

static void hang(void)
{
    fail_with(&driver.hangs);
}

static void lose_the_device(void)
{
    fail_with(&driver.drops_launches);
}

START_TEST(tune_outlasts_a_kernel_that_hangs_or_kills)
{
    const cli_arguments arguments = endless_search(_i ? lose_the_device : hang);
    ASSERT_FAILS(cli_tune(&arguments, &error), CLINEAR_INVALID_ARGUMENT, "interrupted");
    assert_holds("err",
                 _i ? "from now on: it has taken the driver down" : "from now on: it has hung");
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
    tcase_add_loop_test(tests, tune_outlasts_a_kernel_that_hangs_or_kills, 0, 2);
    tcase_add_test(tests, what_check_finds_wrong_is_passed_over_and_reported);
    tcase_add_test(tests, check_covers_the_graph);
    return suite;
}

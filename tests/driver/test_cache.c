/* The cache folder: built programs and the tuning file. */
#include "device/binaries.h"
#include "driver/double.h"
#include "driver/layer.h"
#include "files/scratch.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const clinear_options here = {.size = sizeof here, .cache_dir = ".", .log = keep_warnings};

static const char *only_file(const char *pattern)
{
    static char path[256];
    glob_t found;
    ck_assert(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

/* How many programs a run builds from source. */
static size_t builds(const clinear_options *options)
{
    driver.sources = 0;
    ASSERT_OK(open_and_apply_layer(options, "simple", &error));
    return driver.sources;
}

START_TEST(a_program_is_built_once_for_each_driver)
{
    ck_assert_uint_eq(builds(&here), 1);
    ck_assert_uint_eq(builds(&here), 0);
    driver.driver_version = "an update";
    ck_assert_uint_eq(builds(&here), 1);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_change_in_any_part_of_a_source_is_another_binary)
{
    const char *const last_parts[] = {"{}", "{ }", "{}"};
    for (size_t i = 0; i < 3; i++) {
        const clinear_custom_desc desc = {
            .size = sizeof desc,
            .sources = (const char *[]){"kernel void f(int a)", last_parts[i]},
            .source_count = 2,
            .entry = "f",
            .value = &(int){0},
            .value_size = sizeof(int),
            .group_size = 1,
            .groups = {1}};
        clinear_plan *plan;
        ASSERT_OK(clinear_open(&here, &context, &error));
        ASSERT_OK(clinear_plan_create_custom(context, &desc, &plan, &error));
        clinear_plan_free(plan);
        close_context();
    }
    ck_assert(driver.sources == 2 && driver.binaries == 1);
}
END_TEST

START_TEST(a_damaged_binary_never_reaches_the_driver)
{
    builds(&here);
    const char *path = only_file("programs/*.bin");
    int file = open(path, O_WRONLY);
    off_t size = lseek(file, 0, SEEK_END);
    ck_assert(_i == 2 ? pwrite(file, "garbage", 7, size / 2) == 7
                      : ftruncate(file, _i * size / 2) == 0);
    close(file);
    ck_assert_uint_eq(builds(&here), 1);
    ck_assert_uint_eq(driver.binaries, 0);
    ck_assert_ptr_nonnull(strstr(warnings, "damaged"));
    ck_assert_uint_eq(builds(&here), 0);
}
END_TEST

START_TEST(an_unwritable_cache_costs_only_time)
{
    write_text("file", "not a folder");
    ck_assert_uint_eq(builds(&(clinear_options){.size = sizeof(clinear_options),
                                                .cache_dir = "file/cache",
                                                .log = keep_warnings}),
                      1);
    ck_assert_ptr_nonnull(strstr(warnings, "CLINEAR_CACHE_DIR"));
}
END_TEST

static void make_old_file(const char *path, time_t when)
{
    write_text(path, "");
    ck_assert(truncate(path, CLN_BINARIES_LIMIT / 2) == 0);
    ck_assert(utimensat(AT_FDCWD, path, (struct timespec[]){{when, 0}, {when, 0}}, 0) == 0);
}

START_TEST(the_oldest_programs_make_room)
{
    ck_assert(mkdir("programs", S_IRWXU) == 0);
    make_old_file("programs/notes.txt", 1);
    make_old_file("programs/00000000000000aa.bin", 3);
    make_old_file("programs/00000000000000bb.bin", 2);
    builds(&here);
    ck_assert(access("programs/notes.txt", F_OK) == 0 &&
              access("programs/00000000000000aa.bin", F_OK) == 0);
    ck_assert(access("programs/00000000000000bb.bin", F_OK) != 0);
}
END_TEST

/* ---- Builds that end the process ------------------------------------------------------------- */

/* A driver does not survive a fork, so all use of it here is in children. */
static int outcome_of(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

enum { FIRST_CHOICE, PASSED_OVER, FAILED };

/* A process whose first choice of kernel raises a signal as it is built; 0 for none. */
static int process_with(int signal_number, uint32_t flags)
{
    pid_t child = fork();
    if (child)
        return outcome_of(child);
    signal(signal_number, SIG_DFL);
    driver = (driver_double){.type = CL_DEVICE_TYPE_CPU, .signal_on_sabotage = signal_number};
    driver.sabotaged = driver.find = driver.replacement =
        "Q8_0 stream:each=1x64,depth=16384,unroll=2";
    clinear_options options = here;
    options.flags = flags;
    if (open_and_apply_layer(&options, NULL, NULL) != CLINEAR_OK)
        _exit(FAILED);
    _exit(strstr(warnings, "ended while building it") ? PASSED_OVER : FIRST_CHOICE);
}

static void remove_note(const char *pattern)
{
    ck_assert_int_eq(unlink(only_file(pattern)), 0);
}

START_TEST(a_build_that_kills_twice_is_passed_over)
{
    uint32_t flags = _i ? CLINEAR_NO_PROGRAM_CACHE : 0;
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(process_with(SIGKILL, flags), i < 2 ? -SIGKILL : PASSED_OVER);
    remove_note("unfinished/*.fatal");
    ck_assert_int_eq(process_with(0, flags), FIRST_CHOICE);
}
END_TEST

START_TEST(an_interrupt_condemns_nothing)
{
    ck_assert_int_eq(process_with(SIGINT, 0), -SIGINT);
    ck_assert_int_eq(process_with(0, 0), FIRST_CHOICE);
    ck_assert_int_eq(rmdir("unfinished"), 0);
}
END_TEST

/* The binaries that it loads, or minus the signal that ends it. */
static int process_loading(int signal_number)
{
    pid_t child = fork();
    if (child)
        return outcome_of(child);
    driver.signal_on_binary = signal_number;
    _exit(open_and_apply_layer(&here, "simple", NULL) == CLINEAR_OK ? (int)driver.binaries : 99);
}

static void let_a_day_pass(void)
{
    struct timespec times[2] = {{time(NULL) - 100000, 0}, {time(NULL) - 100000, 0}};
    ck_assert_int_eq(utimensat(AT_FDCWD, only_file("unfinished/*"), times, 0), 0);
}

START_TEST(a_driver_that_dies_on_its_binary_gets_no_other)
{
    ck_assert_int_eq(process_loading(SIGKILL), 0);
    for (int day = 0; day < 4; day++) {
        ck_assert_int_eq(process_loading(SIGKILL), day < 2 ? -SIGKILL : 0);
        ck_assert_int_eq(process_loading(SIGKILL), 0);
        let_a_day_pass();
    }
    remove_note("unfinished/*.fatal");
    ck_assert_int_eq(process_loading(0), 1);
    ck_assert_int_eq(rmdir("unfinished"), 0);
}
END_TEST

/* ---- Tuning ---------------------------------------------------------------------------------- */

#define TUNED "simple:lanes=1x2x1,slice=4"

static bool is_tuned(size_t m, size_t n)
{
    ASSERT_OK(clinear_open(&here, &context, &error));
    outcome result = check_product(&(product){m, n, 8, .seed = 1});
    close_context();
    return strcmp(result.kernel, TUNED) == 0;
}

static clinear_status prefer(uint64_t m, clinear_error *refusal)
{
    ASSERT_OK(clinear_open(&here, &context, &error));
    clinear_plan_desc desc = {.size = sizeof desc,
                              .m = m,
                              .n = 3,
                              .k = 8,
                              .x.buffer = new_buffer(NULL, 4096),
                              .y.buffer = new_buffer(NULL, 4096),
                              .kernel = TUNED};
    clinear_plan *plan;
    desc.w = desc.x;
    ASSERT_OK(clinear_plan_create(context, &desc, &plan, &error));
    clinear_status status = clinear_plan_prefer(plan, refusal);
    clinear_plan_free(plan);
    clReleaseMemObject(desc.x.buffer);
    clReleaseMemObject(desc.y.buffer);
    close_context();
    return status;
}

START_TEST(a_preferred_kernel_serves_its_shape_on_its_driver)
{
    ASSERT_OK(prefer(32, &error));
    ASSERT_OK(prefer(1, &error));
    ck_assert_ptr_nonnull(strstr(read_text(only_file("tuning-*.txt")),
                                 "\nF32 fast 32x3x8 " TUNED "\nF32 fast 1x3x8 " TUNED "\n"));
    ck_assert(is_tuned(1, 3) && is_tuned(32, 3) && is_tuned(17, 3));
    ck_assert(!is_tuned(129, 3) && !is_tuned(32, 13));
    driver.driver_version = "an update";
    ck_assert(!is_tuned(32, 3));
}
END_TEST

START_TEST(processes_that_prefer_at_once_lose_no_line)
{
    enum { PROCESSES = 4, EACH = 25 };
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        if ((children[i] = fork()) != 0)
            continue;
        for (int line = 1; line <= EACH; line++)
            if (prefer((uint64_t)i * EACH + (uint64_t)line, NULL) != CLINEAR_OK)
                _exit(EXIT_FAILURE);
        _exit(EXIT_SUCCESS);
    }
    for (int i = 0; i < PROCESSES; i++)
        ck_assert_int_eq(outcome_of(children[i]), EXIT_SUCCESS);
    int lines = 0;
    for (const char *at = read_text(only_file("tuning-*.txt")); (at = strstr(at, TUNED)); at++)
        lines++;
    ck_assert_int_eq(lines, (intmax_t)PROCESSES * EACH);
}
END_TEST

START_TEST(a_line_that_can_never_serve_is_reported)
{
    const char *const lines[][2] = {{"Q8_O fast 1x3x32 simple", "\"Q8_O\" is no type"},
                                    {"F32 fats 1x3x8 simple", "no numerics \"fats\""},
                                    {"Q4_K fast 1x3x32 simple", "the shape 1x3x32"}};
    ASSERT_OK(prefer(32, &error));
    FILE *file = fopen(only_file("tuning-*.txt"), "a");
    fputs(lines[_i][0], file);
    fclose(file);
    ck_assert(is_tuned(32, 3));
    ck_assert_msg(strstr(warnings, lines[_i][1]), "the warnings are: %s", warnings);
}
END_TEST

/* Version 1 as it is written, and as an editor on Windows saves it. Both must always open. */
START_TEST(version_1_is_read)
{
    const char *const files[] = {
        "clinear-tuning 1\n# device: any\n# driver: any\nF32 fast 32x3x8 " TUNED "\n",
        "\xef\xbb\xbf"
        "clinear-tuning 1\r\n\r\n  f32\tfast  32x3x8 " TUNED " # mine\r\nF32 fast 1x1x1 later:x=1",
    };
    ASSERT_OK(prefer(1, &error));
    write_text(only_file("tuning-*.txt"), files[_i]);
    ck_assert(is_tuned(32, 3));
    ck_assert_int_eq(strstr(warnings, "ignoring a line") != NULL, _i);
    ASSERT_OK(prefer(1, &error));
    ck_assert_int_eq(strstr(read_text(only_file("tuning-*.txt")), "later:x=1") != NULL, _i);
}
END_TEST

START_TEST(an_unreadable_tuning_file_is_reported_ignored_and_kept)
{
    const char *const files[][2] = {
        {"clinear-tuning 2\nF32 fast 32x3x8 " TUNED "\n", "version 2"},
        {"clinear-tuning 1\nF32 fast 32x3x8 " TUNED "\nF32 fast 32\n", "line 3"},
        {"\033[2J", "does not begin"},
    };
    ASSERT_OK(prefer(32, &error));
    write_text(only_file("tuning-*.txt"), files[_i][0]);
    ck_assert(!is_tuned(32, 3));
    ck_assert_ptr_nonnull(strstr(warnings, files[_i][1]));
    ASSERT_FAILS(prefer(32, &error), CLINEAR_FILE_ERROR, "mend or remove");
    ck_assert_str_eq(read_text(only_file("tuning-*.txt")), files[_i][0]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cache");
    TCase *tests = slow_case(suite, "cache");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, a_program_is_built_once_for_each_driver);
    tcase_add_test(tests, a_change_in_any_part_of_a_source_is_another_binary);
    tcase_add_loop_test(tests, a_damaged_binary_never_reaches_the_driver, 0, 3);
    tcase_add_test(tests, an_unwritable_cache_costs_only_time);
    tcase_add_test(tests, the_oldest_programs_make_room);
    tcase_add_loop_test(tests, a_build_that_kills_twice_is_passed_over, 0, 2);
    tcase_add_test(tests, an_interrupt_condemns_nothing);
    tcase_add_test(tests, a_driver_that_dies_on_its_binary_gets_no_other);
    tcase_add_test(tests, processes_that_prefer_at_once_lose_no_line);
    tcase_add_loop_test(tests, a_line_that_can_never_serve_is_reported, 0, 3);
    tcase_add_test(tests, a_preferred_kernel_serves_its_shape_on_its_driver);
    tcase_add_loop_test(tests, version_1_is_read, 0, 2);
    tcase_add_loop_test(tests, an_unreadable_tuning_file_is_reported_ignored_and_kept, 0, 3);
    return suite;
}

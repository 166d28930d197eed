/* The command's output file appears whole or not at all. */
#include "base/error.h"
#include "cli/output.h"
#include "files/scratch.h"
#include "support/suite.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static clinear_status save(const char *path, const char *text, clinear_error *error)
{
    cli_output output;
    CLN_TRY(cli_output_check(path, error));
    CLN_TRY(cli_output_open(path, &output, error));
    fputs(text, output.stream);
    return cli_output_close(&output, error);
}

static mode_t mode_of(const char *path)
{
    struct stat file;
    ck_assert_int_eq(lstat(path, &file), 0);
    return file.st_mode;
}

static void assert_only_the_earlier_file(void)
{
    ck_assert_str_eq(read_text("y"), "earlier");
    ck_assert_uint_eq(count_files(), 1);
}

START_TEST(permissions_are_those_of_a_plain_write)
{
    umask(027);
    ASSERT_OK(save("y", "first", &error));
    ck_assert_uint_eq(mode_of("y") & 0777, 0640);
    chmod("y", 0604);
    ASSERT_OK(save("y", "second", &error));
    ck_assert_uint_eq(mode_of("y") & 0777, 0604);
    ck_assert_str_eq(read_text("y"), "second");
    ck_assert_uint_eq(count_files(), 1);
}
END_TEST

START_TEST(a_failed_write_keeps_the_earlier_file)
{
    /* Check keeps its own records in a file, so the limit is lifted before any assertion. */
    struct rlimit usual;
    clinear_error error;
    write_text("y", "earlier");
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    clinear_status status = save("y", "more than fits", &error);
    setrlimit(RLIMIT_FSIZE, &usual);

    ck_assert_int_ne(status, CLINEAR_OK);
    ck_assert_str_eq(error.message, "cannot write y: File too large");
    assert_only_the_earlier_file();
}
END_TEST

/* Returns the wait status of a child that gets the signal halfway through its file. */
static int save_interrupted(int number, void (*disposition)(int))
{
    pid_t child = fork();
    if (child == 0) {
        cli_output output;
        clinear_error error;
        signal(number, disposition);
        if (cli_output_open("y", &output, &error) != CLINEAR_OK)
            _exit(1);
        fputs("later", output.stream);
        fflush(output.stream);
        raise(number);
        _exit(cli_output_close(&output, &error) != CLINEAR_OK);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};

START_TEST(a_signal_keeps_the_earlier_file)
{
    write_text("y", "earlier");
    int status = save_interrupted(endings[_i], SIG_DFL);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == endings[_i]);
    assert_only_the_earlier_file();
}
END_TEST

START_TEST(an_ignored_signal_stays_ignored)
{
    ck_assert_int_eq(save_interrupted(SIGHUP, SIG_IGN), 0);
    ck_assert_str_eq(read_text("y"), "later");
}
END_TEST

START_TEST(links_are_followed_and_kept)
{
    ck_assert(mkdir("folder", 0700) == 0 && symlink("folder/second", "first") == 0 &&
              symlink("../y", "folder/second") == 0);
    ASSERT_OK(save("first", "new", &error));
    ck_assert_str_eq(read_text("y"), "new");
    ASSERT_OK(save("first", "replaced", &error));
    ck_assert_str_eq(read_text("y"), "replaced");
    ck_assert(S_ISLNK(mode_of("first")) && S_ISLNK(mode_of("folder/second")));
}
END_TEST

START_TEST(a_pipe_is_written_directly)
{
    char text[8] = "";
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    ASSERT_OK(save("pipe", "through", &error));
    ck_assert_int_eq(read(reader, text, sizeof text - 1), sizeof text - 1);
    ck_assert_str_eq(text, "through");
    ck_assert(S_ISFIFO(mode_of("pipe")));
    close(reader);
}
END_TEST

static const char *const bad_paths[][2] = {
    {"absent/y", "cannot write absent/y: No such file"},
    {"", "No such file"},
    {".", "Is a directory"},
    {"loop", "symbolic links"},
};

START_TEST(an_impossible_path_is_refused_beforehand)
{
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    ASSERT_FAILS(cli_output_check(bad_paths[_i][0], &error), CLINEAR_INVALID_ARGUMENT,
                 bad_paths[_i][1]);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("files");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, permissions_are_those_of_a_plain_write);
    tcase_add_test(tests, a_failed_write_keeps_the_earlier_file);
    tcase_add_loop_test(tests, a_signal_keeps_the_earlier_file, 0, CLN_COUNT(endings));
    tcase_add_test(tests, an_ignored_signal_stays_ignored);
    tcase_add_test(tests, links_are_followed_and_kept);
    tcase_add_test(tests, a_pipe_is_written_directly);
    tcase_add_loop_test(tests, an_impossible_path_is_refused_beforehand, 0, CLN_COUNT(bad_paths));
    Suite *suite = suite_create("output");
    suite_add_tcase(suite, tests);
    return suite;
}

/* Other processes that build programs for this one. */
#include "device/build.h"
#include "driver/double.h"
#include "driver/layer.h"
#include "files/scratch.h"
#include "op/context.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROGRAMS = 4, BROKEN = PROGRAMS };

static long host_gib;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
long __real_sysconf(int name), __wrap_sysconf(int name);

long __wrap_sysconf(int name)
{
    return name == _SC_NPROCESSORS_ONLN ? 4
           : name == _SC_PHYS_PAGES     ? host_gib * ((1 << 30) / __real_sysconf(_SC_PAGESIZE))
                                        : __real_sysconf(name);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Their lengths differ. */
static cln_source source_at(size_t index)
{
    static const char *const parts[][2] = {{"kernel void f(int a)", "{}"},
                                           {"kernel void f(int a) {}", ""},
                                           {"", "kernel void f(int second) {}"},
                                           {"kernel void f(int a)", "{ /* a longer one */ }"},
                                           [BROKEN] = {"kernel void f(int a)", "{ unheard_of; }"}};
    return (cln_source){"a title", parts[index], 2, 2, "f", 1, .values_size = sizeof(int)};
}

/* NULL stands for the real one. */
static cln_programs *open_with(const char *builder)
{
    ASSERT_OK(clinear_open(&(clinear_options){sizeof(clinear_options), .cache_dir = "."}, &context,
                           &error));
    ck_assert_int_gt(asprintf(&context->programs.builder, "%s%s",
                              builder ? builder : getenv("CLINEAR"), builder ? "" : "-builder"),
                     0);
    host_gib = 64, driver.sources = 0;
    return &context->programs;
}

/* Each of them twice. */
static cln_wish *wish_for(cln_programs *programs, size_t count)
{
    cln_wish *wishes = NULL;
    for (size_t i = 0; i < 2 * count; i++) {
        const cln_source source = source_at(i % count);
        ck_assert(cln_programs_put_off(programs, &source, &wishes));
    }
    return wishes;
}

static clinear_status use(cln_programs *programs, size_t index, clinear_error *error)
{
    const cln_source source = source_at(index);
    cln_loan *loan;
    CLN_TRY(cln_programs_borrow(programs, &source, &loan, error));
    cln_programs_return(programs, loan);
    return CLINEAR_OK;
}

static void use_all_and_close(cln_programs *programs)
{
    for (size_t i = 0; i < PROGRAMS; i++)
        ASSERT_OK(use(programs, i, &error));
    ck_assert_msg(waitpid(-1, NULL, WNOHANG) < 0, "a builder is left");
    close_context();
}

/* The host may also reap children that are not its own. */
START_TEST(builders_work_while_their_caller_does_other_things)
{
    cln_programs *programs = open_with(NULL);
    cln_builders *builders = cln_builders_start(programs, wish_for(programs, PROGRAMS));
    for (int status; wait(&status) > 0;)
        ck_assert_int_eq(status, 0);
    cln_builders_join(builders);
    use_all_and_close(programs);
    ck_assert(driver.sources == 0 && driver.binaries == PROGRAMS);
}
END_TEST

/* A builder that had died of it would have left a note, and a strike against a sound program. */
START_TEST(an_interrupt_spares_the_builders)
{
    ck_assert_int_eq(setpgid(0, 0), 0);
    cln_programs *programs = open_with(NULL);
    cln_builders *builders = cln_builders_start(programs, wish_for(programs, 2)); /* one */
    signal(SIGINT, SIG_IGN);
    while (access("unfinished", F_OK) != 0)
        usleep(1000);
    kill(0, SIGINT);
    for (int status; wait(&status) > 0;)
        ck_assert_int_eq(status, 0);
    cln_builders_join(builders);
    use_all_and_close(programs);
}
END_TEST

START_TEST(a_program_that_does_not_build_fails_as_it_would_alone)
{
    cln_programs *programs = open_with(NULL);
    cln_programs_grant(programs, wish_for(programs, PROGRAMS + 1));
    ASSERT_FAILS(use(programs, BROKEN, &error), CLINEAR_BUILD_FAILED, "unheard_of");
    driver.sources = 0;
    use_all_and_close(programs);
    ck_assert_uint_eq(driver.sources, 0);
}
END_TEST

/* One is missing, one dies, and one finds no such device. */
START_TEST(without_help_each_program_is_built_once)
{
    static const char *const builders[] = {"./missing", "/bin/false", NULL};
    driver.driver_version = "one that only this process sees";
    cln_programs *programs = open_with(builders[_i]);
    cln_programs_grant(programs, wish_for(programs, PROGRAMS));
    use_all_and_close(programs);
    ck_assert_uint_eq(driver.sources, PROGRAMS);
}
END_TEST

START_TEST(builders_are_as_many_as_the_memory_and_the_cores_allow)
{
    static const size_t at_once[] = {[1] = 1, 2, 2, 3, 3, 4, 4, 4};
    cln_programs *programs = open_with(NULL);
    for (host_gib = 1; host_gib < (long)CLN_COUNT(at_once); host_gib++)
        ck_assert_uint_eq(cln_programs_at_once(programs), at_once[host_gib]);
    programs->read_only = true;
    ck_assert_uint_eq(cln_programs_at_once(programs), 1);
    close_context();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("builders");
    TCase *tests = slow_case(suite, "builders");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, builders_work_while_their_caller_does_other_things);
    tcase_add_test(tests, an_interrupt_spares_the_builders);
    tcase_add_test(tests, a_program_that_does_not_build_fails_as_it_would_alone);
    tcase_add_loop_test(tests, without_help_each_program_is_built_once, 0, 3);
    tcase_add_test(tests, builders_are_as_many_as_the_memory_and_the_cores_allow);
    return suite;
}

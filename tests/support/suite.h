/* What every test program shares. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>
#include <clinear.h>

#include <stdbool.h>
#include <string.h>

/* Each test program defines this; main.c runs it. */
Suite *test_suite(void);

/* Running no test is a failure. So where a share lies past the end of every loop, its number is
 * halved until it has a turn. */
extern int share_halvings;
extern bool share_missed_a_loop;

/* `call` must succeed. It reports into a clinear_error named `error`, which the macro declares. */
#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        clinear_error error = {0};                                                                 \
        clinear_status got = (call);                                                               \
        ck_assert_msg(got == CLINEAR_OK, "%s", error.message);                                     \
    } while (0)

/* `call` must fail with `expected`, and a message that contains `words`. */
#define ASSERT_FAILS(call, expected, words)                                                        \
    do {                                                                                           \
        clinear_error error = {0};                                                                 \
        clinear_status got = (call);                                                               \
        ck_assert_msg(got == (expected) && error.status == got && strstr(error.message, words),    \
                      "wanted status %d and \"%s\"; got %d and \"%s\"", expected, words, got,      \
                      error.message);                                                              \
    } while (0)

#endif

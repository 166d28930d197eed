/* The device under test, and buffers on it. */
#ifndef TESTS_DEVICE_H
#define TESTS_DEVICE_H

#include "support/suite.h"

#include <stdbool.h>

/* Open during each test of a device_case(). */
extern clinear_context *context;

/* A warning means that a kernel other than the one under test has run. */
clinear_log_fn fail_on_warning;

/* Without a device the test fails, and says so. */
void open_context(void);
void close_context(void);

/* Adds a case with time enough to build programs; the second also opens `context`. */
TCase *slow_case(Suite *suite, const char *name);
TCase *device_case(Suite *suite, const char *name);

/* Adds a loop test from 0 to count - 1. With $TEST_SHARE set to "I/N" it adds only every N-th turn,
 * from the I-th, so that N processes can share the work. */
void add_shared_loop(TCase *tests, const TTest *test, int count);

/* The same for a loop whose every turn builds programs: a run of depth 1 takes one turn in so many,
 * by its seed. */
void add_sampled_loop(TCase *tests, const TTest *test, int count, int one_in);

/* NULL past the last. */
const clinear_type_info *supported_type(size_t index);
int supported_type_count(void);

/* `bytes` may be NULL. */
cl_mem new_buffer(const void *bytes, size_t size);
void read_buffer(cl_mem buffer, size_t offset, void *bytes, size_t size);

void run_plan(const clinear_plan_desc *desc);

/* $TEST_SEED, or 1. CI takes it from the commit. */
uint64_t test_seed(void);

/* $TEST_DEPTH scales the seeded tests, for runtimes that build faster than PoCL. It is 1 if unset.
 */
int test_depth(void);

#endif

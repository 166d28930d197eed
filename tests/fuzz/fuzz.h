/* A target is fuzz_NAME.c, which defines the first two functions, and a line in run.sh. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Writes seed number `index`, or returns false when there are no more. */
bool put_seed(FILE *file, unsigned index);

/* A broken promise is a finding, as a crash is. */
#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

#endif

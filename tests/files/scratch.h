/* The folder in which a test program keeps its files. */
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include <stddef.h>
#include <stdio.h>

/* A Check fixture: moves to a new, empty folder under $SCRATCH, and removes it afterwards. */
void enter_scratch(void);
void leave_scratch(void);

FILE *create_file(const char *path);
void write_text(const char *path, const char *text);

/* The whole file, in a static buffer. One that does not fit fails the test. */
const char *read_text(const char *path);

/* Entries in the current folder, hidden ones too. */
size_t count_files(void);

#endif

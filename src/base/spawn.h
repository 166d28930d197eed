/* Running a program of our own in the background. */
#ifndef CLN_SPAWN_H
#define CLN_SPAWN_H

#include <stdbool.h>
#include <stdint.h>

/* `words` begin with its path, and end in NULL. It reads `input`, and its output is dropped. */
bool cln_spawn(const char *const *words, int input, intptr_t *child);

void cln_await(intptr_t child);

#endif

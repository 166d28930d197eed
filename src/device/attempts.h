/* Steps that end the process. Some compilers crash on a kernel that is too much for them, and some
 * drivers on a binary of their own.
 *
 * A note lies in the cache folder while such a step is taken, and counts the processes that never
 * came back from it. The first may have met a Ctrl-C. A second in a row bars the step until the
 * user removes the note. */
#ifndef CLN_ATTEMPTS_H
#define CLN_ATTEMPTS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct cln_attempt {
    char path[PATH_MAX];
    int note; /* locked; -1 if none could be left, which costs only this protection */
} cln_attempt;

/* False if the step is barred, or a process ended in it less than `pause` seconds ago. `path` then
 * names the note. `folder` may be NULL. */
bool cln_attempt_begin(cln_attempt *attempt, const char *folder, uint64_t key, int pause);

/* Whether the step is being taken, or a process has ended in it. */
bool cln_has_note(const char *folder, uint64_t key);

/* The process has survived, whether or not the step went well. */
void cln_attempt_end(cln_attempt *attempt);

#endif

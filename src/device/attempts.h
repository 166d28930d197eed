/* Builds that end the process. Some compilers crash or exit on a kernel that is too much for them.
 *
 * A note lies in the cache folder while a program is built. One that outlives its process may as
 * well tell of a Ctrl-C, so the program is passed over only for a while: once after the first time,
 * and thirty times as long after each further one. */
#ifndef CLN_ATTEMPTS_H
#define CLN_ATTEMPTS_H

#include "base/error.h"

#include <limits.h>

typedef struct cln_attempt {
    char path[PATH_MAX];
    int note; /* locked; -1 if none could be left, which costs only this protection */
} cln_attempt;

/* CLINEAR_BUILD_FAILED if the program is to be passed over. `folder` may be NULL. */
clinear_status cln_attempt_begin(cln_attempt *attempt, const char *folder, uint64_t key,
                                 clinear_error *error);

/* The process has survived, whether or not the program was built. */
void cln_attempt_end(cln_attempt *attempt);

#endif

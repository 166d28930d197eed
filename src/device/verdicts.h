/* What a device's programs have turned out to be on its driver, as files in the cache folder. One
 * that cannot be written costs only the time to find out again. */
#ifndef CLN_VERDICTS_H
#define CLN_VERDICTS_H

#include "device/programs.h"

#include <limits.h>

#define CLN_BARRED ".barred" /* ends the name of a file that holds a title, and a reason */
#define CLN_GIVES_WRONG_RESULTS "it gives wrong results"

/* These two warn of a program that is wrong, or whose title is barred. Where programs are built
 * afresh, one that was right is tried again. */
cln_verdict cln_verdict_on(const cln_programs *programs, const cln_source *source);
void cln_give_verdict(const cln_programs *programs, const cln_source *source, bool is_right);

/* The file that bars a kernel, in all programs that have its title. Empty if there is no cache. */
typedef struct cln_bar {
    char path[PATH_MAX];
} cln_bar;

cln_bar cln_bar_for(const cln_programs *programs, const char *title);
void cln_set_bar(const cln_bar *bar, const char *title, const char *reason);

#endif

/* Building programs side by side. Drivers compile one at a time however many threads ask, so other
 * processes help. All that they leave is binaries in the cache folder: whatever one of them fails
 * at is built as usual when it is needed. */
#ifndef CLN_BUILDERS_H
#define CLN_BUILDERS_H

#include "device/programs.h"

#define CLN_BUILDER "clinear-builder" /* the program */

/* How many processes would build, this one included. */
size_t cln_programs_at_once(const cln_programs *programs);

/* Whether the program is now on the list. */
bool cln_wish_for(const cln_programs *programs, const cln_source *source, cln_wish **wishes);

typedef struct cln_builders cln_builders;

/* Frees the list, and returns at once. It may return NULL. */
cln_builders *cln_builders_start(cln_programs *programs, cln_wish *wishes);

/* Takes a share of what is left, waits for the rest, and frees them. NULL is none. */
void cln_builders_join(cln_builders *builders);

/* Both in turn. A single wish is dropped, since no builder would be quicker than the caller. */
void cln_programs_grant(cln_programs *programs, cln_wish *wishes);

/* What the program does with its arguments; it asks before each build. False if they or the device
 * are not for it. */
bool cln_serve_as_builder(int count, char *const *words, bool (*may_go_on)(void));

#endif

/* How fast a device multiplies and adds. Each pace is measured once, and then kept in the cache, so
 * that what is chosen by it stays the same from run to run. */
#ifndef CLN_PACES_H
#define CLN_PACES_H

#include "op/context.h"

/* Steps in a second: of the branch or, for NULL, multiply-adds of f32. 0 unless it can be kept. */
uint64_t cln_pace_of(clinear_context *context, const cln_branch *branch);

#endif

/* A device uses an instruction of its own only once a probe has given the portable answer with it.
 */
#ifndef CLN_PROBES_H
#define CLN_PROBES_H

#include "op/context.h"

/* The first call that succeeds runs the probes. */
clinear_status cln_probed_branches(clinear_context *context, cln_branches *branches,
                                   clinear_error *error);

#endif

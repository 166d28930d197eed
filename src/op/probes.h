/* A device uses an instruction of its own only once a probe has given the portable answer with it.
 */
#ifndef CLN_PROBES_H
#define CLN_PROBES_H

#include "op/context.h"

/* Builders then work on the probes while the caller does other things. Call it once, and before the
 * context is shared; the probes must be run before it is closed. */
void cln_begin_building_probes(clinear_context *context);

/* The first call that succeeds runs the probes. */
clinear_status cln_probed_branches(clinear_context *context, cln_branches *branches,
                                   clinear_error *error);

/* CLINEAR_UNSUPPORTED unless the device has what invariant numerics build on. */
clinear_status cln_probe_rounding(clinear_context *context, clinear_error *error);

#endif

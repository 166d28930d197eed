/* No kernel of a graph is used on a device and driver before it has got its small cases right. */
#ifndef CLN_VETTING_H
#define CLN_VETTING_H

#include "cases/case.h"

/* As cln_programs_vet. */
clinear_status cln_vet_for_graph(const cln_venue *venue, const cln_kernel *kernel,
                                 const cln_job *job, cln_wish **wishes, cln_verdict *verdict,
                                 clinear_error *error);

/* The tuned kernel or the default, or the next that is not wrong. `kernel` is one that suits the
 * job even if this fails. */
clinear_status cln_choose_sound(const cln_venue *venue, const cln_job *job, cln_wish **wishes,
                                cln_kernel *kernel, clinear_error *error);

#endif

/* From source, or from a binary on disk, to a program that is known to launch. */
#ifndef CLN_BUILD_H
#define CLN_BUILD_H

#include "device/programs.h"

/* `error` is not NULL. */
clinear_status cln_build(cln_programs *programs, const cln_source *source, cl_program *program,
                         clinear_error *error);

#endif

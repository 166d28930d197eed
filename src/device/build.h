/* From source, or from a binary on disk, to a program that is known to launch. */
#ifndef CLN_BUILD_H
#define CLN_BUILD_H

#include "device/programs.h"

/* Names it in the cache folder. */
uint64_t cln_program_key(const cln_programs *programs, const cln_source *source);

/* One at a time, for each cln_programs. `error` is not NULL. */
clinear_status cln_build(cln_programs *programs, const cln_source *source, cl_program *program,
                         clinear_error *error);

/* NULL `values` stand for zeros. */
cl_int cln_set_arguments(cl_kernel kernel, const cln_source *source, const cl_mem *buffers,
                         const void *values);

/* There is no binary to load, and no process has ended while building it. */
bool cln_is_first_build(const cln_programs *programs, uint64_t key);

#endif

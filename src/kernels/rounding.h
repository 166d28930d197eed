/* The strategies that round, for the table in strategies.c. */
#ifndef CLN_ROUNDING_H
#define CLN_ROUNDING_H

#include "kernels/kernel.h"

const char *cln_dots_objection(const cln_kernel *kernel, const cln_job *job);
cln_needs cln_dots_needs(const cln_kernel *kernel, const cln_job *job);
const char *cln_crew_objection(const cln_kernel *kernel, const cln_job *job);
cln_needs cln_crew_needs(const cln_kernel *kernel, const cln_job *job);
const char *cln_patch_objection(const cln_kernel *kernel, const cln_job *job);
cln_needs cln_patch_needs(const cln_kernel *kernel, const cln_job *job);
const char *cln_quilt_objection(const cln_kernel *kernel, const cln_job *job);
cln_needs cln_quilt_needs(const cln_kernel *kernel, const cln_job *job);

/* The packers, which nobody can choose. */
extern const cln_strategy cln_pack, cln_level;

/* The kernel that packs x for this one, and the scratch that so many rows then take. */
cln_kernel cln_packing_kernel(const cln_kernel *kernel, const cln_job *job, uint64_t group_size);
uint64_t cln_packed_bytes(const cln_kernel *kernel, uint64_t batch, uint64_t rows, uint64_t k);

/* The work-groups that share a row. */
uint64_t cln_packing_stretches(const cln_kernel *packer, uint64_t k);

/* What these take from the other strategies. */
uint64_t cln_partials_bytes(const cln_kernel *kernel, const cln_job *job);

/* The local memory that the tile primitive takes. */
uint64_t cln_exchange_bytes(const cln_kernel *kernel, const cln_job *job);

#endif

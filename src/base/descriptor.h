/* Descriptors that carry their own size. */
#ifndef CLN_DESCRIPTOR_H
#define CLN_DESCRIPTOR_H

#include <clinear.h>

/* The size of `type` in the release whose last field was `field`. */
#define CLN_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies the caller's descriptor, which may be NULL or of another release, into ours. Fields that
 * the caller lacks become zero; fields that we lack must be zero. */
clinear_status cln_read_descriptor(void *ours, size_t our_size, const void *theirs,
                                   size_t first_release_size, clinear_error *error);

#endif

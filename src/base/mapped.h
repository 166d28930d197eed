/* Mapped files that may be cut short while they are read. Reading a page that is gone raises
 * SIGBUS, in a driver's thread as well as in ours. Here it gives zeros instead, and an error
 * afterwards. */
#ifndef CLN_MAPPED_H
#define CLN_MAPPED_H

#include "base/error.h"

typedef struct cln_guard cln_guard;

/* `bytes` is a mapping that is not empty. NULL if the host is out of memory. */
cln_guard *cln_guard_mapping(const void *bytes, size_t size);
void cln_guard_end(cln_guard *guard);

/* Fails if the address lies in a file that has been cut. Takes no lock, and makes no system call.
 */
clinear_status cln_check_mapped(uintptr_t address, clinear_error *error);

#endif

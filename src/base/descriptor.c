#include "base/descriptor.h"

#include "base/error.h"

#include <string.h>

enum { LARGEST_DESCRIPTOR = 4096 };

clinear_status cln_read_descriptor(void *ours, size_t our_size, const void *theirs,
                                   size_t first_release_size, clinear_error *error)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return CLINEAR_OK;
    size_t size = *(const size_t *)theirs;
    if (size < first_release_size || size > LARGEST_DESCRIPTOR)
        return CLN_INVALID(error, "the descriptor's size is %zu: set it to its sizeof", size);
    for (size_t i = our_size; i < size; i++)
        if (((const unsigned char *)theirs)[i] != 0)
            return CLN_UNSUPPORTED(error,
                                   "the descriptor sets a field that is newer than clinear %s",
                                   PACKAGE_VERSION);
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return CLINEAR_OK;
}

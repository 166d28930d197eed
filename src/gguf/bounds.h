/* What a GGUF file may claim, each far above what real models need; docs/files.md lists them. */
#ifndef CLN_BOUNDS_H
#define CLN_BOUNDS_H

#include "base/error.h"

#include <inttypes.h>

enum {
    CLN_MAX_PARTS = 1 << 14,
    CLN_MAX_TENSORS = 1 << 18, /* in all parts together */
    CLN_MAX_NAME_BYTES = 255,
    CLN_MAX_DIMENSIONS = 64,
    CLN_MAX_KEYS = 1 << 16,
    CLN_MAX_KEY_BYTES = 65535,
    CLN_MAX_STRING_BYTES = 1 << 30,
    CLN_MAX_ARRAY_ITEMS = 1 << 26,
    CLN_MAX_NESTING = 8
};

#define CLN_BAD_FILE(error, ...) CLN_FAIL(error, CLINEAR_FILE_ERROR, __VA_ARGS__)

/* For what no sound writer produces. A file that is only beyond us is not damaged. */
#define CLN_DAMAGED(error, format, ...)                                                            \
    CLN_BAD_FILE(error, format "; the file is damaged, so download or convert it again",           \
                 __VA_ARGS__)

static inline clinear_status cln_check_limit(uint64_t claim, uint64_t limit, const char *things,
                                             clinear_error *error)
{
    if (claim > limit)
        return CLN_BAD_FILE(error,
                            "it claims %" PRIu64 " %s, and the limit is %" PRIu64 " in clinear",
                            claim, things, limit);
    return CLINEAR_OK;
}

#endif

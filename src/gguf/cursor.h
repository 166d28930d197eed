/* Reads a header's little-endian fields, never past the end of the file. */
#ifndef CLN_CURSOR_H
#define CLN_CURSOR_H

#include "gguf/bounds.h"

typedef struct cln_cursor {
    const uint8_t *file;
    size_t size;
    size_t position;
    clinear_error *error;
} cln_cursor;

/* Points into the file, and has no terminator. */
typedef struct cln_string {
    const char *text;
    size_t length;
} cln_string;

static inline clinear_status cln_skip(cln_cursor *cursor, uint64_t bytes)
{
    if (bytes > cursor->size - cursor->position)
        return CLN_BAD_FILE(cursor->error,
                            "the file is cut off inside its header, after %zu bytes; "
                            "download it again",
                            cursor->size);
    cursor->position += (size_t)bytes;
    return CLINEAR_OK;
}

static inline clinear_status cln_read_integer(cln_cursor *cursor, size_t bytes, uint64_t *value)
{
    const uint8_t *field = cursor->file + cursor->position;
    CLN_TRY(cln_skip(cursor, bytes));
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits |= (uint64_t)field[i] << 8 * i;
    *value = bits;
    return CLINEAR_OK;
}

/* Reads a 64-bit number of `things`, which may not pass `limit`. */
static inline clinear_status cln_read_count(cln_cursor *cursor, uint64_t limit, const char *things,
                                            uint64_t *count)
{
    CLN_TRY(cln_read_integer(cursor, sizeof(uint64_t), count));
    return cln_check_limit(*count, limit, things, cursor->error);
}

static inline clinear_status cln_read_string(cln_cursor *cursor, uint64_t limit, const char *things,
                                             cln_string *string)
{
    uint64_t length;
    CLN_TRY(cln_read_count(cursor, limit, things, &length));
    *string = (cln_string){(const char *)cursor->file + cursor->position, (size_t)length};
    return cln_skip(cursor, length);
}

#endif

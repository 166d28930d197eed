#include "gguf/metadata.h"

#include <stdbool.h>
#include <string.h>

enum { DEFAULT_ALIGNMENT = 32 };

typedef enum value_type {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    F32,
    BOOL,
    STRING,
    ARRAY,
    U64,
    I64,
    F64,
    VALUE_TYPES
} value_type;

/* Zero for the types whose values vary in size. */
static const uint8_t value_bytes[VALUE_TYPES] = {
    [U8] = 1,  [I8] = 1,   [U16] = 2, [I16] = 2, [U32] = 4, [I32] = 4,
    [F32] = 4, [BOOL] = 1, [U64] = 8, [I64] = 8, [F64] = 8,
};

static bool is_integer(value_type type)
{
    return type <= I32 || type == U64 || type == I64;
}

static clinear_status read_type(cln_cursor *cursor, value_type *type)
{
    uint64_t id;
    CLN_TRY(cln_read_integer(cursor, sizeof(uint32_t), &id));
    if (id >= VALUE_TYPES)
        return CLN_BAD_FILE(cursor->error,
                            "a metadata value has the unknown type %" PRIu64
                            ", so the rest of the header cannot be found",
                            id);
    *type = (value_type)id;
    return CLINEAR_OK;
}

static clinear_status skip_values(cln_cursor *cursor, value_type type, uint64_t count,
                                  unsigned depth);

static clinear_status skip_string(cln_cursor *cursor)
{
    cln_string string;
    return cln_read_string(cursor, CLN_MAX_STRING_BYTES, "bytes in a string", &string);
}

static clinear_status skip_array(cln_cursor *cursor, unsigned depth)
{
    value_type type;
    uint64_t count;
    CLN_TRY(cln_check_limit(depth, CLN_MAX_NESTING, "levels of nested arrays", cursor->error));
    CLN_TRY(read_type(cursor, &type));
    CLN_TRY(cln_read_count(cursor, CLN_MAX_ARRAY_ITEMS, "items in an array", &count));
    return skip_values(cursor, type, count, depth);
}

/* Every turn of the loop consumes bytes, so the time is linear whatever `count` claims. */
static clinear_status skip_values(cln_cursor *cursor, value_type type, uint64_t count,
                                  unsigned depth)
{
    if (value_bytes[type])
        return cln_skip(cursor, count * value_bytes[type]);
    for (uint64_t i = 0; i < count; i++)
        CLN_TRY(type == STRING ? skip_string(cursor) : skip_array(cursor, depth + 1));
    return CLINEAR_OK;
}

static bool is_key(cln_string key, const char *name)
{
    return key.length == strlen(name) && memcmp(key.text, name, key.length) == 0;
}

/* NULL for a key of no interest. */
static uint64_t *field_for(cln_string key, cln_metadata *metadata)
{
    if (is_key(key, "general.alignment"))
        return &metadata->alignment;
    if (is_key(key, "split.no"))
        return &metadata->part;
    if (is_key(key, "split.count"))
        return &metadata->part_count;
    if (is_key(key, "split.tensors.count"))
        return &metadata->model_tensors;
    return NULL;
}

static clinear_status read_pair(cln_cursor *cursor, cln_metadata *metadata)
{
    cln_string key;
    value_type type;
    CLN_TRY(cln_read_string(cursor, CLN_MAX_KEY_BYTES, "bytes in a key", &key));
    CLN_TRY(read_type(cursor, &type));
    uint64_t *field = field_for(key, metadata);
    if (!field)
        return skip_values(cursor, type, 1, 0);
    if (!is_integer(type))
        return CLN_DAMAGED(cursor->error, "%.*s is not an integer", (int)key.length, key.text);
    return cln_read_integer(cursor, value_bytes[type], field);
}

static clinear_status check_metadata(const cln_metadata *metadata, clinear_error *error)
{
    if (__builtin_popcountll(metadata->alignment) != 1)
        return CLN_DAMAGED(error, "general.alignment is %" PRIu64 ", which is no power of two",
                           metadata->alignment);
    if (metadata->part_count > 1 && metadata->part >= metadata->part_count)
        return CLN_DAMAGED(error, "split.no is %" PRIu64 " but split.count is only %" PRIu64,
                           metadata->part, metadata->part_count);
    return cln_check_limit(metadata->part_count, CLN_MAX_PARTS, "parts", error);
}

clinear_status cln_read_metadata(cln_cursor *cursor, uint64_t key_count, cln_metadata *metadata)
{
    *metadata = (cln_metadata){.alignment = DEFAULT_ALIGNMENT};
    for (uint64_t i = 0; i < key_count; i++)
        CLN_TRY(read_pair(cursor, metadata));
    return check_metadata(metadata, cursor->error);
}

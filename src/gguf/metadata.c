#include "gguf/metadata.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ALIGNMENT = 32, LEAST_PAIR_BYTES = 13 };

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

static clinear_status read_pair(cln_cursor *cursor, cln_values *kept, cln_metadata *metadata)
{
    cln_string key;
    clinear_value value;
    CLN_TRY(cln_read_string(cursor, CLN_MAX_KEY_BYTES, "bytes in a key", &key));
    CLN_TRY(cln_read_value(cursor, &value));
    uint64_t *field = field_for(key, metadata);
    if (field && !cln_is_integer(&value))
        return CLN_DAMAGED(cursor->error, "%.*s is not an integer", (int)key.length, key.text);
    if (field)
        *field = (uint64_t)value.integer;
    if (!kept)
        return CLINEAR_OK;
    if (!(value.key = strndup(key.text, key.length)))
        return CLN_NO_MEMORY(cursor->error);
    kept->at[kept->count++] = value;
    return CLINEAR_OK;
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

clinear_status cln_read_metadata(cln_cursor *cursor, uint64_t key_count, cln_values *values,
                                 cln_metadata *metadata)
{
    *metadata = (cln_metadata){.alignment = DEFAULT_ALIGNMENT};
    cln_values *kept = values->at ? NULL : values;
    size_t most = (size_t)cln_min(key_count, cursor->size / LEAST_PAIR_BYTES);
    if (kept && !(kept->at = calloc(most + 1, sizeof *kept->at)))
        return CLN_NO_MEMORY(cursor->error);
    for (uint64_t i = 0; i < key_count; i++)
        CLN_TRY(read_pair(cursor, kept, metadata));
    return check_metadata(metadata, cursor->error);
}

void cln_values_free(cln_values *values)
{
    for (size_t i = 0; i < values->count; i++)
        free((char *)values->at[i].key);
    free(values->at);
}

/* A file is: signature, version, two counts, metadata, tensor descriptions, padding, data. */
#include "gguf/parse.h"

#include "base/sizes.h"
#include "gguf/foreign.h"

#include <stdbool.h>
#include <string.h>

static clinear_status read_signature(cln_cursor *cursor)
{
    static const char signature[4] = "GGUF";
    if (memcmp(cursor->file, signature, (size_t)cln_min(cursor->size, sizeof signature)) != 0)
        return CLN_BAD_FILE(cursor->error, "%s", cln_foreign_file(cursor->file, cursor->size));
    return cln_skip(cursor, sizeof signature);
}

static bool is_known_version(uint64_t version)
{
    return version == 2 || version == 3;
}

static clinear_status read_version(cln_cursor *cursor)
{
    uint64_t version;
    CLN_TRY(cln_read_integer(cursor, sizeof(uint32_t), &version));
    if (is_known_version(__builtin_bswap32((uint32_t)version)))
        return CLN_BAD_FILE(cursor->error, "this GGUF file is big-endian; convert it to "
                                           "little-endian with gguf-convert-endian");
    if (!is_known_version(version))
        return CLN_BAD_FILE(cursor->error,
                            "this is GGUF version %" PRIu64 "; clinear reads versions 2 and 3",
                            version);
    return CLINEAR_OK;
}

static clinear_status read_shape(cln_cursor *cursor, clinear_tensor *tensor)
{
    uint64_t dimensions, extent = 1;
    CLN_TRY(cln_read_integer(cursor, sizeof(uint32_t), &dimensions));
    CLN_TRY(
        cln_check_limit(dimensions, CLN_MAX_DIMENSIONS, "dimensions in a tensor", cursor->error));
    const size_t kept = CLN_COUNT(tensor->shape);
    for (size_t i = 0; i < cln_max(dimensions, kept); i++) {
        uint64_t side = 1;
        if (i < dimensions)
            CLN_TRY(cln_read_integer(cursor, sizeof(uint64_t), &side));
        tensor->shape[cln_min(i, kept - 1)] =
            i < kept ? side : cln_mul(tensor->shape[kept - 1], side);
        /* An empty dimension must not hide an overflow in the others. */
        extent = cln_mul(extent, cln_max(side, 1));
    }
    if (extent > INT64_MAX)
        return CLN_DAMAGED(cursor->error, "the shape of tensor '%s' overflows", tensor->name);
    if (dimensions > kept)
        tensor->unusable = "it has more than four dimensions";
    tensor->dimensions = (uint32_t)cln_min(dimensions, kept);
    tensor->k = tensor->shape[0];
    tensor->n = tensor->shape[1];
    tensor->count = tensor->shape[2] * tensor->shape[3];
    return CLINEAR_OK;
}

/* An unknown type has no known size, and must not stop the other tensors. */
static clinear_status read_type(cln_cursor *cursor, cln_entry *entry)
{
    clinear_tensor *tensor = &entry->tensor;
    uint64_t id;
    CLN_TRY(cln_read_integer(cursor, sizeof(uint32_t), &id));
    tensor->type = (clinear_type)id;
    const clinear_type_info *type = clinear_type_get(tensor->type);
    if (!type)
        return CLINEAR_OK;
    if (tensor->k % type->block_values != 0)
        tensor->unusable = "its rows are not whole blocks";
    uint64_t blocks = tensor->k * tensor->n * tensor->count / type->block_values;
    entry->bytes = cln_mul(blocks, type->block_bytes);
    return CLINEAR_OK;
}

static clinear_status read_tensor(cln_cursor *cursor, cln_table *table)
{
    cln_string name;
    cln_entry *entry;
    CLN_TRY(cln_read_string(cursor, CLN_MAX_NAME_BYTES, "bytes in a tensor's name", &name));
    if (memchr(name.text, '\0', name.length))
        return CLN_DAMAGED(cursor->error, "a tensor's name holds a NUL byte, after '%s'",
                           name.text);
    CLN_TRY(cln_table_add(table, name, &entry, cursor->error));
    CLN_TRY(read_shape(cursor, &entry->tensor));
    CLN_TRY(read_type(cursor, entry));
    return cln_read_integer(cursor, sizeof(uint64_t), &entry->offset);
}

/* The cursor is at the end of the header. */
static clinear_status locate_data(const cln_cursor *cursor, uint64_t alignment, cln_entry *entry)
{
    clinear_tensor *tensor = &entry->tensor;
    uint64_t start = cln_add(cln_round_up(cursor->position, alignment), entry->offset);
    uint64_t end = cln_add(start, entry->bytes);
    if (entry->offset % alignment != 0)
        return CLN_DAMAGED(cursor->error, "tensor '%s' is not aligned to %" PRIu64 " bytes",
                           tensor->name, alignment);
    if (end > INT64_MAX)
        return CLN_DAMAGED(cursor->error, "the size or offset of tensor '%s' overflows",
                           tensor->name);
    if (end > cursor->size)
        return CLN_BAD_FILE(cursor->error,
                            "the file is cut off: it has %zu bytes, but tensor '%s' needs %" PRIu64
                            "; download it again",
                            cursor->size, tensor->name, end);
    if (clinear_type_get(tensor->type) && !tensor->unusable) {
        tensor->data = cursor->file + start;
        tensor->bytes = entry->bytes;
    }
    return CLINEAR_OK;
}

clinear_status cln_gguf_parse(const void *file, size_t size, cln_table *table,
                              cln_metadata *metadata, clinear_error *error)
{
    cln_cursor cursor = {.file = file, .size = size, .error = error};
    uint64_t tensor_count, key_count;
    CLN_TRY(read_signature(&cursor));
    CLN_TRY(read_version(&cursor));
    CLN_TRY(cln_read_integer(&cursor, sizeof(uint64_t), &tensor_count));
    CLN_TRY(
        cln_check_limit(cln_add(table->count, tensor_count), CLN_MAX_TENSORS, "tensors", error));
    CLN_TRY(cln_read_count(&cursor, CLN_MAX_KEYS, "metadata keys", &key_count));
    CLN_TRY(cln_read_metadata(&cursor, key_count, &table->values, metadata));

    size_t first = table->count;
    for (uint64_t i = 0; i < tensor_count; i++)
        CLN_TRY(read_tensor(&cursor, table));
    for (size_t i = first; i < table->count; i++)
        CLN_TRY(locate_data(&cursor, metadata->alignment, &table->entries[i]));
    return CLINEAR_OK;
}

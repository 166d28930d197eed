#include "gguf/value.h"

#include <math.h>

/* A value's `internal` fields: addresses in the file, and for an item how many came before it
 * in which array. */
enum { FIRST_ITEM, END, ITEMS_READ, ARRAY_START };

/* No bytes for the types whose values vary in size. */
static const struct {
    uint8_t bytes;
    bool is_integer, is_signed;
} types[] = {
    [CLINEAR_VALUE_U8] = {1, true, false},    [CLINEAR_VALUE_I8] = {1, true, true},
    [CLINEAR_VALUE_U16] = {2, true, false},   [CLINEAR_VALUE_I16] = {2, true, true},
    [CLINEAR_VALUE_U32] = {4, true, false},   [CLINEAR_VALUE_I32] = {4, true, true},
    [CLINEAR_VALUE_U64] = {8, true, false},   [CLINEAR_VALUE_I64] = {8, true, true},
    [CLINEAR_VALUE_F32] = {4, false, false},  [CLINEAR_VALUE_F64] = {8, false, false},
    [CLINEAR_VALUE_BOOL] = {1, false, false},
};

bool cln_is_integer(const clinear_value *value)
{
    return types[value->type].is_integer;
}

static uint64_t address_of(const cln_cursor *cursor)
{
    return (uintptr_t)(cursor->file + cursor->position);
}

static clinear_status read_type(cln_cursor *cursor, clinear_value_type *type)
{
    uint64_t id;
    CLN_TRY(cln_read_integer(cursor, sizeof(uint32_t), &id));
    if (id >= CLN_COUNT(types))
        return CLN_BAD_FILE(cursor->error,
                            "a metadata value has the unknown type %" PRIu64
                            ", so the rest of the header cannot be found",
                            id);
    *type = (clinear_value_type)id;
    return CLINEAR_OK;
}

static clinear_status read_number(cln_cursor *cursor, clinear_value *value)
{
    union {
        uint64_t bits;
        float f32;
        double f64;
    } field;
    CLN_TRY(cln_read_integer(cursor, types[value->type].bytes, &field.bits));
    if (types[value->type].is_signed) {
        uint64_t sign = (uint64_t)1 << ((8U * types[value->type].bytes - 1) % 64);
        value->integer = (int64_t)((field.bits ^ sign) - sign);
        value->number = (double)value->integer;
    } else if (cln_is_integer(value)) {
        value->integer = (int64_t)field.bits;
        value->number = (double)field.bits;
    } else {
        value->number = value->type == CLINEAR_VALUE_F32   ? field.f32
                        : value->type == CLINEAR_VALUE_F64 ? field.f64
                                                           : field.bits != 0;
        value->integer = fabs(value->number) < 0x1p63 ? (int64_t)value->number : 0;
    }
    return CLINEAR_OK;
}

static clinear_status read_string(cln_cursor *cursor, clinear_value *value)
{
    cln_string string;
    CLN_TRY(cln_read_string(cursor, CLN_MAX_STRING_BYTES, "bytes in a string", &string));
    value->text = string.text;
    value->length = string.length;
    return CLINEAR_OK;
}

static clinear_status read_as(cln_cursor *cursor, clinear_value_type type, unsigned depth,
                              clinear_value *value);

/* Every turn of the loop consumes bytes, so the time is linear whatever the length claims. */
static clinear_status read_array(cln_cursor *cursor, unsigned depth, clinear_value *array)
{
    CLN_TRY(cln_check_limit(depth, CLN_MAX_NESTING, "levels of nested arrays", cursor->error));
    CLN_TRY(read_type(cursor, &array->item_type));
    CLN_TRY(cln_read_count(cursor, CLN_MAX_ARRAY_ITEMS, "items in an array", &array->length));
    array->internal[FIRST_ITEM] = address_of(cursor);
    if (types[array->item_type].bytes)
        return cln_skip(cursor, array->length * types[array->item_type].bytes);
    clinear_value item;
    for (uint64_t i = 0; i < array->length; i++)
        CLN_TRY(read_as(cursor, array->item_type, depth, &item));
    return CLINEAR_OK;
}

static clinear_status read_as(cln_cursor *cursor, clinear_value_type type, unsigned depth,
                              clinear_value *value)
{
    *value = (clinear_value){.type = type};
    CLN_TRY(type == CLINEAR_VALUE_ARRAY    ? read_array(cursor, depth + 1, value)
            : type == CLINEAR_VALUE_STRING ? read_string(cursor, value)
                                           : read_number(cursor, value));
    value->internal[END] = address_of(cursor);
    return CLINEAR_OK;
}

clinear_status cln_read_value(cln_cursor *cursor, clinear_value *value)
{
    clinear_value_type type;
    CLN_TRY(read_type(cursor, &type));
    return read_as(cursor, type, 0, value);
}

int clinear_value_next(const clinear_value *array, clinear_value *item)
{
    if (!item)
        return false;
    uint64_t read = array && item->internal[ARRAY_START] == array->internal[FIRST_ITEM]
                        ? item->internal[ITEMS_READ]
                        : 0;
    if (array && array->type == CLINEAR_VALUE_ARRAY && read < array->length) {
        uint64_t start = read ? item->internal[END] : array->internal[FIRST_ITEM];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the struct is the same size everywhere. */
        cln_cursor cursor = {.file = (const uint8_t *)(uintptr_t)start,
                             .size = (size_t)(array->internal[END] - start)};
        if (read_as(&cursor, array->item_type, 0, item) == CLINEAR_OK) {
            item->key = array->key;
            item->internal[ITEMS_READ] = read + 1;
            item->internal[ARRAY_START] = array->internal[FIRST_ITEM];
            return true;
        }
    }
    *item = (clinear_value){0};
    return false;
}

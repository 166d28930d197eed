/* Whatever the GGUF parser accepts lies within the file, and can be found by name. */
#include "files/writers.h"
#include "fuzz/fuzz.h"
#include "gguf/parse.h"

#include <string.h>

static void check_extent(const clinear_tensor *tensor, const uint8_t *file, size_t size)
{
    const clinear_type_info *type = clinear_type_get(tensor->type);
    REQUIRE((!type || tensor->unusable) == !tensor->data && tensor->dimensions <= 4);
    if (!tensor->data)
        return;
    size_t start = (size_t)((const uint8_t *)tensor->data - file);
    REQUIRE(start <= size && tensor->bytes <= size - start);
    REQUIRE(tensor->bytes / type->block_bytes * type->block_values ==
            tensor->k * tensor->n * tensor->count);
}

static void check_value(const clinear_value *value, const uint8_t *file, size_t size)
{
    size_t start = value->text ? (size_t)((const uint8_t *)value->text - file) : 0;
    REQUIRE(!value->text || (start <= size && value->length <= size - start));
    uint64_t items = 0;
    for (clinear_value item = {0}; clinear_value_next(value, &item); items++)
        check_value(&item, file, size);
    REQUIRE(items == (value->type == CLINEAR_VALUE_ARRAY ? value->length : 0));
}

static void check_table(const cln_table *table, const uint8_t *file, size_t size)
{
    const clinear_tensor *found;
    clinear_error error;
    for (size_t i = 0; i < table->values.count; i++)
        check_value(&table->values.at[i], file, size);
    for (size_t i = 0; i < table->count; i++) {
        const clinear_tensor *tensor = &table->entries[i].tensor;
        check_extent(tensor, file, size);
        clinear_status status = cln_table_find(table, tensor->name, &found, NULL);
        REQUIRE(tensor->unusable ? status == CLINEAR_UNSUPPORTED
                                 : status == CLINEAR_OK && found == tensor);
    }
    if (cln_table_find(table, "blk.0.mistyped", &found, &error) != CLINEAR_OK)
        REQUIRE(strstr(error.message, "blk.0.mistyped"));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    cln_table table = {0};
    cln_metadata metadata;
    clinear_error error = {0};
    if (cln_gguf_parse(bytes, size, &table, &metadata, &error) == CLINEAR_OK &&
        cln_table_index(&table, &error) == CLINEAR_OK)
        check_table(&table, bytes, size);
    else
        REQUIRE(error.message[0] && !strpbrk(error.message, "\n\033"));
    cln_table_free(&table);
    return 0;
}

bool put_seed(FILE *file, unsigned index)
{
    static const tensor_spec tensors[] = {
        {"blk.0.attn_q.weight", CLINEAR_Q8_0, 2, {32, 2}},
        {"blk.0.attn_k.weight", CLINEAR_F16, 4, {2, 1, 2, 2}},
        {"scalar", CLINEAR_F32, 0, {0}},
        {"unknown", TYPE_UNKNOWN, 1, {5}},
        {"empty", CLINEAR_Q4_K, 2, {256, 0}},
    };
    static const gguf_spec seeds[] = {
        {tensors, CLN_COUNT(tensors), .tokens = 3},
        {tensors, 2, .version = 2, .alignment = 1},
        {tensors, 1, .part = 1, .part_count = 2, .model_tensors = 3},
        {.tokens = 1},
    };
    if (index < CLN_COUNT(seeds))
        put_gguf(file, &seeds[index]);
    return index < CLN_COUNT(seeds);
}

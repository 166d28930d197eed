#include "files/writers.h"

#include "base/sizes.h"
#include "format/format.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Fields ---------------------------------------------------------------------------------- */

void put_integer(FILE *file, uint64_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        fputc((uint8_t)(value >> 8 * i), file);
}

void put_zeros(FILE *file, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        fputc(0, file);
}

void put_string(FILE *file, const char *text)
{
    put_integer(file, strlen(text), 8);
    fputs(text, file);
}

void put_preamble(FILE *file, uint32_t version, uint64_t tensor_count, uint64_t key_count)
{
    fputs("GGUF", file);
    put_integer(file, version, 4);
    put_integer(file, tensor_count, 8);
    put_integer(file, key_count, 8);
}

void put_key(FILE *file, const char *key, uint32_t type)
{
    put_string(file, key);
    put_integer(file, type, 4);
}

void put_integer_pair(FILE *file, const char *key, uint32_t value)
{
    put_key(file, key, GGUF_U32);
    put_integer(file, value, 4);
}

void put_array_head(FILE *file, uint32_t type, uint64_t count)
{
    put_integer(file, type, 4);
    put_integer(file, count, 8);
}

void put_tensor(FILE *file, const tensor_spec *tensor, uint64_t offset)
{
    put_string(file, tensor->name);
    put_integer(file, tensor->dimensions, 4);
    for (size_t i = 0; i < cln_min(tensor->dimensions, 5); i++)
        put_integer(file, tensor->shape[i], 8);
    put_integer(file, tensor->type, 4);
    put_integer(file, offset, 8);
}

/* ---- Weights --------------------------------------------------------------------------------- */

size_t tensor_bytes(const tensor_spec *tensor)
{
    const clinear_type_info *type = clinear_type_get(tensor->type);
    uint64_t values = 1;
    for (size_t i = 0; i < tensor->dimensions; i++)
        values *= tensor->shape[i];
    return type ? (size_t)(values / type->block_values * type->block_bytes) : 0;
}

static bool is_moderate(const clinear_type_info *type, const uint8_t *block)
{
    float values[CLN_MAX_BLOCK_VALUES], sum = 0;
    clinear_decode(type->type, block, type->block_values, values, NULL);
    for (size_t i = 0; i < type->block_values; i++)
        sum += fabsf(values[i]);
    float mean = sum / (float)type->block_values;
    return mean > 0x1p-8F && mean < 1;
}

/* Drawing until a block is moderate needs no knowledge of where a format keeps its scales. */
uint8_t *tensor_data(const tensor_spec *tensor)
{
    const clinear_type_info *type = clinear_type_get(tensor->type);
    random_state random = {0};
    for (const char *letter = tensor->name; *letter; letter++)
        random.seed = random_bits(&random) + (uint8_t)*letter;

    size_t bytes = tensor_bytes(tensor);
    uint8_t *data = malloc(bytes + 1);
    if (!data)
        abort();
    for (size_t at = 0; at < bytes; at += type->block_bytes) {
        do
            random_bytes(&random, data + at, type->block_bytes);
        while (type->supported && !is_moderate(type, data + at));
    }
    return data;
}

/* ---- Files ----------------------------------------------------------------------------------- */

static void put_tokens(FILE *file, size_t count)
{
    put_key(file, "tokenizer.ggml.tokens", GGUF_ARRAY);
    put_array_head(file, GGUF_STRING, count);
    for (size_t i = 0; i < count; i++) {
        char token[32];
        snprintf(token, sizeof token, "t%zu", i);
        put_string(file, token);
    }
}

/* In the types that llama-gguf-split gives them. */
static void put_split_keys(FILE *file, const gguf_spec *spec)
{
    put_key(file, "split.no", GGUF_U16);
    put_integer(file, spec->part, 2);
    put_key(file, "split.count", GGUF_U16);
    put_integer(file, spec->part_count, 2);
    put_key(file, "split.tensors.count", GGUF_I32);
    put_integer(file, spec->model_tensors, 4);
}

static void put_metadata(FILE *file, const gguf_spec *spec)
{
    uint64_t key_count = 1U + (spec->alignment ? 1 : 0) + (spec->part_count ? 3 : 0);
    put_preamble(file, spec->version ? spec->version : 3, spec->tensor_count, key_count);
    put_tokens(file, spec->tokens);
    if (spec->alignment)
        put_integer_pair(file, "general.alignment", spec->alignment);
    if (spec->part_count)
        put_split_keys(file, spec);
}

void put_gguf(FILE *file, const gguf_spec *spec)
{
    uint64_t alignment = spec->alignment ? spec->alignment : 32, offset = 0;
    put_metadata(file, spec);
    for (size_t i = 0; i < spec->tensor_count; i++) {
        put_tensor(file, &spec->tensors[i], offset);
        offset += cln_round_up(tensor_bytes(&spec->tensors[i]), alignment);
    }
    for (size_t i = 0; i < spec->tensor_count; i++) {
        uint8_t *data = tensor_data(&spec->tensors[i]);
        uint64_t position = (uint64_t)ftell(file);
        put_zeros(file, (size_t)(cln_round_up(position, alignment) - position));
        fwrite(data, 1, tensor_bytes(&spec->tensors[i]), file);
        free(data);
    }
}

void put_npy_header(FILE *file, int version, const char *dictionary)
{
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    put_integer(file, strlen(dictionary) + 1, version == 1 ? 2 : 4);
    fprintf(file, "%s\n", dictionary);
}

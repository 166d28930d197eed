/* Writes GGUF and .npy files, whole or field by field, for the tests and the fuzzers' seeds. */
#ifndef TESTS_WRITERS_H
#define TESTS_WRITERS_H

#include <clinear.h>

#include <stdio.h>

/* The types of GGUF's metadata values. */
enum {
    GGUF_U8 = 0,
    GGUF_U16 = 2,
    GGUF_U32 = 4,
    GGUF_I32 = 5,
    GGUF_F32 = 6,
    GGUF_STRING = 8,
    GGUF_ARRAY = 9
};

/* Tensor types that clinear knows only by name, and not at all. */
enum { TYPE_Q8_K = 15, TYPE_UNKNOWN = 999 };

typedef struct tensor_spec {
    const char *name;
    clinear_type type;
    uint32_t dimensions;
    uint64_t shape[5]; /* k first */
} tensor_spec;

/* What is left at zero is left out of the file, or takes its usual value. */
typedef struct gguf_spec {
    const tensor_spec *tensors;
    size_t tensor_count;
    uint32_t version, alignment;
    uint32_t part, part_count, model_tensors;
    size_t tokens;
} gguf_spec;

void put_integer(FILE *file, uint64_t value, size_t bytes);
void put_zeros(FILE *file, size_t bytes);
void put_string(FILE *file, const char *text);
void put_preamble(FILE *file, uint32_t version, uint64_t tensor_count, uint64_t key_count);
void put_key(FILE *file, const char *key, uint32_t type);
void put_integer_pair(FILE *file, const char *key, uint32_t value);
void put_array_head(FILE *file, uint32_t type, uint64_t count);
void put_tensor(FILE *file, const tensor_spec *tensor, uint64_t offset);

/* 0 for an unknown type. */
size_t tensor_bytes(const tensor_spec *tensor);

/* Random weights of moderate size, which depend on the spec alone. The caller frees them. */
uint8_t *tensor_data(const tensor_spec *tensor);

void put_gguf(FILE *file, const gguf_spec *spec);

/* The values are for the caller to add. */
void put_npy_header(FILE *file, int version, const char *dictionary);

#endif

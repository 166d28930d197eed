/* NumPy's .npy files. */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include <clinear.h>

#include <stdio.h>

enum { NPY_MAX_DIMENSIONS = 64 }; /* as in NumPy */

typedef struct npy_shape {
    uint64_t sides[NPY_MAX_DIMENSIONS];
    size_t dimensions;
} npy_shape;

/* In C order. The owner frees `values`. */
typedef struct npy_array {
    npy_shape shape;
    float *values;
} npy_array;

/* How many values an array of this shape holds. May be CLN_OVERFLOW. */
uint64_t npy_count(const npy_shape *shape);

/* Reads a vector or a matrix of f16, f32 or f64. The stream need not be seekable, and memory grows
 * with the values that arrive, not with those that the header claims. */
clinear_status npy_read(FILE *stream, npy_array *array, clinear_error *error);

/* The same by path, which the message then names. */
clinear_status npy_load(const char *path, npy_array *array, clinear_error *error);

/* A failure is left in the stream's error flag. */
void npy_write(FILE *stream, const npy_array *array);

#endif

/* Reads the tensors of a GGUF file, through a read-only mapping. Needs no device.
 *
 * SPDX-License-Identifier: MIT */
#ifndef CLINEAR_GGUF_H
#define CLINEAR_GGUF_H

#include <clinear.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct clinear_gguf clinear_gguf;

/* Lasts, with what it points to, until the file is closed. */
typedef struct clinear_tensor {
    const char *name;  /* as in the file: it may hold any byte but NUL */
    const void *data;  /* NULL if clinear_type_get does not know the type */
    uint64_t bytes;    /* 0 likewise */
    uint64_t k;        /* values in a row: shape[0] */
    uint64_t n;        /* rows in a matrix: shape[1] */
    uint64_t count;    /* matrices in the stack: shape[2] * shape[3] */
    uint64_t shape[4]; /* in the file's order, contiguous first; 1 past `dimensions` */
    uint32_t dimensions;
    clinear_type type;
} clinear_tensor;

/* Opens a file of version 2 or 3. Any part of a split model opens the whole model. */
CLINEAR_API clinear_status clinear_gguf_open(const char *path, clinear_gguf **gguf,
                                             clinear_error *error);
CLINEAR_API void clinear_gguf_close(clinear_gguf *gguf);

/* The tensors in the file's order, then NULL. */
CLINEAR_API const clinear_tensor *clinear_gguf_at(const clinear_gguf *gguf, size_t index);

/* An unknown name is CLINEAR_INVALID_ARGUMENT, and the message offers the nearest names. */
CLINEAR_API clinear_status clinear_gguf_find(const clinear_gguf *gguf, const char *name,
                                             const clinear_tensor **tensor, clinear_error *error);

#ifdef __cplusplus
}
#endif

#endif

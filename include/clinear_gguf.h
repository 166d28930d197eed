/* Reads the tensors and the metadata of a GGUF file, through a read-only mapping. Needs no device.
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
    const void *data;  /* NULL if clinear_type_get does not know the type, or `unusable` is set */
    uint64_t bytes;    /* 0 likewise */
    uint64_t k;        /* values in a row: shape[0] */
    uint64_t n;        /* rows in a matrix: shape[1] */
    uint64_t count;    /* matrices in the stack: shape[2] * shape[3] */
    uint64_t shape[4]; /* in the file's order, contiguous first; 1 past `dimensions` */
    uint32_t dimensions;
    clinear_type type;

    /* Since 1.1. NULL, or why this tensor is no stack of matrices of whole blocks. Sides past the
     * fourth are folded into shape[3]. */
    const char *unusable;
} clinear_tensor;

/* Opens a file of version 2 or 3. Any part of a split model opens the whole model.
 *
 * If a file is cut short while it is open, the bytes that are gone read as zeros, and each call
 * that uses the file fails with CLINEAR_FILE_ERROR. For this the first call installs a handler of
 * SIGBUS, which passes all other faults on to the handler before it. */
CLINEAR_API clinear_status clinear_gguf_open(const char *path, clinear_gguf **gguf,
                                             clinear_error *error);
CLINEAR_API void clinear_gguf_close(clinear_gguf *gguf);

/* The tensors in the file's order, then NULL. */
CLINEAR_API const clinear_tensor *clinear_gguf_at(const clinear_gguf *gguf, size_t index);

/* An unknown name is CLINEAR_INVALID_ARGUMENT, and the message offers the nearest names. An
 * unusable tensor is CLINEAR_UNSUPPORTED. */
CLINEAR_API clinear_status clinear_gguf_find(const clinear_gguf *gguf, const char *name,
                                             const clinear_tensor **tensor, clinear_error *error);

/* ---- Metadata, since 1.1 --------------------------------------------------------------------- */

/* The numbers are GGUF's. */
typedef enum clinear_value_type {
    CLINEAR_VALUE_U8 = 0,
    CLINEAR_VALUE_I8 = 1,
    CLINEAR_VALUE_U16 = 2,
    CLINEAR_VALUE_I16 = 3,
    CLINEAR_VALUE_U32 = 4,
    CLINEAR_VALUE_I32 = 5,
    CLINEAR_VALUE_F32 = 6,
    CLINEAR_VALUE_BOOL = 7,
    CLINEAR_VALUE_STRING = 8,
    CLINEAR_VALUE_ARRAY = 9,
    CLINEAR_VALUE_U64 = 10,
    CLINEAR_VALUE_I64 = 11,
    CLINEAR_VALUE_F64 = 12
} clinear_value_type;

/* A value of the metadata, or an item of an array. Items are the caller's own structs, so this one
 * will not grow. Values, and what either points to, last until the file is closed. Fields of other
 * types are zero. */
typedef struct clinear_value {
    const char *key; /* of an item, its array's */
    clinear_value_type type;
    clinear_value_type item_type; /* of an array */

    /* Every number and bool is in both, the float in `integer` without its fraction. A U64 past
     * INT64_MAX is negative there, and right when cast back; a float that does not fit is 0. */
    int64_t integer;
    double number;

    const char *text; /* a string's bytes, as in the file: any may occur, and no NUL ends them */
    uint64_t length;  /* bytes of a string, or items of an array */

    uint64_t internal[4]; /* for clinear_value_next */
} clinear_value;

/* The values in the file's order, then NULL. Of a split model, those of the first part. */
CLINEAR_API const clinear_value *clinear_gguf_value_at(const clinear_gguf *gguf, size_t index);

/* NULL if there is no such key. Where a key is repeated, the first. */
CLINEAR_API const clinear_value *clinear_gguf_value_find(const clinear_gguf *gguf, const char *key);

/* Steps through an array: from an `item` that is all zeros, or is of another array, to the first,
 * and from one to the next. Returns 0, and zeros the item, after the last, or if `array` is NULL or
 * no array.
 *
 *     for (clinear_value token = {0}; clinear_value_next(tokens, &token);) ...
 */
CLINEAR_API int clinear_value_next(const clinear_value *array, clinear_value *item);

#ifdef __cplusplus
}
#endif

#endif

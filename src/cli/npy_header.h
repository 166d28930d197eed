/* A .npy file's header: a Python dictionary such as
 *
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (3, 576), }
 */
#ifndef CLI_NPY_HEADER_H
#define CLI_NPY_HEADER_H

#include "cli/npy.h"

#include <stdbool.h>

typedef struct npy_header {
    npy_shape shape;
    size_t value_bytes; /* 2, 4 or 8 */
    bool big_endian;
    bool fortran_order;
} npy_header;

/* Leaves the stream at the first value. Refuses arrays of anything but floats. */
clinear_status npy_read_header(FILE *stream, npy_header *header, clinear_error *error);

/* For f32 in C order and in the host's byte order. */
void npy_write_header(FILE *stream, const npy_shape *shape);

#endif

/* The text of a device program: constants, then the embedded files of cl/. */
#ifndef CLN_SOURCE_H
#define CLN_SOURCE_H

#include "device/programs.h"
#include "select/kernel.h"

/* Everything that is fixed when a program is built. The rest is in cl/launch.h. */
typedef struct cln_variant {
    cln_kernel kernel;
    const cln_format *format;
    clinear_type x_type, y_type;
    clinear_numerics numerics;
    clinear_activation activation;
    const char *expression;
    bool epilogue;   /* more than a plain store */
    bool controlled; /* it heeds a batch, a condition and experts */
    bool x_transposed, w_transposed;
    bool x_aligned;   /* every row to 16 bytes */
    uint32_t w_align; /* what every row's address is a multiple of */
    uint32_t w_step;  /* from row to row, if it is built in; else 0 */
    bool w_ragged;    /* the launch reads a word in which the buffer ends */
} cln_variant;

/* Fills in the title and the parts. They point into `*text`, which the caller frees. */
clinear_status cln_source_write(const cln_variant *variant, cln_source *source, char **text,
                                clinear_error *error);

#endif

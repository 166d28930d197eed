/* Codebooks on the device. They are buffers, since the largest is eight times the constant memory
 * that OpenCL promises, and GPUs read scattered constants one lane at a time. */
#ifndef CLN_BOOKS_H
#define CLN_BOOKS_H

#include "op/context.h"

/* The buffer belongs to the context. It is NULL if `book` is. */
clinear_status cln_codebook_buffer(clinear_context *context, const cln_codebook *book,
                                   cl_mem *buffer, clinear_error *error);

#endif

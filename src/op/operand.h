/* One operand: how it is laid out, and where its bytes are. */
#ifndef CLN_OPERAND_H
#define CLN_OPERAND_H

#include "op/problem.h"

/* What a role's matrices are. */
typedef struct cln_outline {
    const char *name;
    cln_axis stack_axis, row_axis, column_axis;
} cln_outline;

clinear_status cln_operand_lay_out(cln_operand *operand, const cln_outline *outline,
                                   const clinear_operand *given, const cln_box *whole,
                                   clinear_error *error);

/* Finds the pieces. A kernel must not meet a buffer that has a flag in `forbidden`. */
clinear_status cln_operand_locate(cln_operand *operand, const clinear_operand *given,
                                  const cln_box *whole, cl_context context, cl_mem_flags forbidden,
                                  clinear_error *error);

/* The positions of the first byte that the box uses, and of the byte after the last. */
uint64_t cln_operand_begin(const cln_operand *operand, const cln_box *box);
uint64_t cln_operand_end(const cln_operand *operand, const cln_box *box);

const cln_piece *cln_operand_piece(const cln_operand *operand, uint64_t position);

/* What the address of every value or block must be a multiple of. */
uint64_t cln_operand_alignment(const cln_operand *operand);

#endif

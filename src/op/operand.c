#include "op/operand.h"

#include "../cl/base/facts.h"
#include "base/sizes.h"

#include <inttypes.h>
#include <stdlib.h>

uint64_t cln_operand_alignment(const cln_operand *operand)
{
    uint32_t bytes = operand->format->info.block_bytes;
    return cln_is_quantized(operand->format) ? cln_min(CLN_BLOCK_ALIGNMENT(bytes), 2) : bytes;
}

static uint64_t position_of(const cln_operand *operand, const uint64_t index[CLN_AXES])
{
    uint64_t position = 0;
    for (cln_axis axis = 0; axis < CLN_AXES; axis++) {
        uint64_t count = index[axis];
        if (axis == operand->value_axis)
            count /= operand->format->info.block_values;
        position = cln_add(position, cln_mul(count, operand->stride[axis]));
    }
    return position;
}

uint64_t cln_operand_begin(const cln_operand *operand, const cln_box *box)
{
    return position_of(operand, box->begin);
}

uint64_t cln_operand_end(const cln_operand *operand, const cln_box *box)
{
    uint64_t last[CLN_AXES];
    for (cln_axis axis = 0; axis < CLN_AXES; axis++)
        last[axis] = box->end[axis] - (box->end[axis] > 0);
    return cln_add(position_of(operand, last), operand->format->info.block_bytes);
}

const cln_piece *cln_operand_piece(const cln_operand *operand, uint64_t position)
{
    size_t low = 0, high = operand->piece_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (position < operand->pieces[middle].end)
            high = middle;
        else
            low = middle + 1;
    }
    return &operand->pieces[low];
}

/* ---- Layout ---------------------------------------------------------------------------------- */

static clinear_status check_stride(const cln_operand *operand, const char *name, uint64_t stride,
                                   clinear_error *error)
{
    uint64_t alignment = cln_operand_alignment(operand);
    if (stride != CLN_OVERFLOW && stride % alignment != 0)
        return CLN_INVALID(
            error, "%s has a %s of %" PRIu64 " bytes, which for %s must be a multiple of %" PRIu64,
            operand->name, name, stride, operand->format->info.name, alignment);
    return CLINEAR_OK;
}

clinear_status cln_operand_lay_out(cln_operand *operand, const cln_outline *outline,
                                   const clinear_operand *given, const cln_box *whole,
                                   clinear_error *error)
{
    const char *name = operand->name = outline->name;
    CLN_TRY(cln_format_get(given->type, &operand->format, error));
    const clinear_type_info *type = &operand->format->info;
    if (given->flags & ~(uint32_t)(CLINEAR_TRANSPOSED | CLINEAR_SHARED))
        return CLN_INVALID(error, "%s has unknown flags: %#" PRIx32, name, given->flags);
    if (given->reserved[0] || given->reserved[1])
        return CLN_UNSUPPORTED(error, "%s sets a reserved field", name);
    bool transposed = given->flags & CLINEAR_TRANSPOSED;
    if (transposed && cln_is_quantized(operand->format))
        return CLN_UNSUPPORTED(error, "%s cannot be transposed: %s blocks run along k", name,
                               type->name);

    /* A transposed row with nothing between its values is a plain row. */
    uint64_t rows = whole->end[outline->row_axis];
    uint64_t columns = whole->end[outline->column_axis], stride = given->row_stride;
    if (transposed && rows == 1 && (stride == 0 || stride == type->block_bytes))
        transposed = false, stride = 0;

    uint64_t lines = transposed ? columns : rows;
    CLN_TRY(
        cln_row_bytes(operand->format, transposed ? rows : columns, &operand->line_bytes, error));
    if (stride == 0)
        stride = operand->line_bytes;
    if (lines > 1 && stride < operand->line_bytes)
        return CLN_INVALID(error,
                           "%s has a row stride of %" PRIu64 " bytes, but each %s takes %" PRIu64,
                           name, stride, transposed ? "column" : "row", operand->line_bytes);
    uint64_t batch_stride = given->batch_stride ? given->batch_stride : cln_mul(lines, stride);
    CLN_TRY(check_stride(operand, "row stride", stride, error));
    CLN_TRY(check_stride(operand, "batch stride", batch_stride, error));

    operand->row_axis = outline->row_axis;
    operand->column_axis = outline->column_axis;
    operand->stack_axis = outline->stack_axis;
    operand->line_axis = transposed ? outline->column_axis : outline->row_axis;
    operand->value_axis = transposed ? outline->row_axis : outline->column_axis;
    if (!(given->flags & CLINEAR_SHARED))
        operand->stride[operand->stack_axis] = batch_stride;
    if (lines > 1)
        operand->stride[operand->line_axis] = stride;
    operand->stride[operand->value_axis] = type->block_bytes;
    if (cln_operand_end(operand, whole) == CLN_OVERFLOW)
        return CLN_INVALID(error, "the size of %s overflows 64 bits", name);
    if (lines > 1 && stride > UINT32_MAX)
        return CLN_UNSUPPORTED(error, "%s has a row stride of 4 GiB or more", name);
    return CLINEAR_OK;
}

/* ---- Pieces ---------------------------------------------------------------------------------- */

static clinear_status check_piece(const cln_operand *operand, cln_piece *piece, cl_context context,
                                  cl_mem_flags forbidden, clinear_error *error)
{
    const char *name = operand->name;
    if (!piece->buffer)
        return CLN_INVALID(error, "%s has no buffer", name);
    CLN_TRY(cln_buffer_inspect(piece->buffer, &piece->facts, error));
    if (piece->facts.context != context)
        return CLN_INVALID(error, "%s has a buffer of another OpenCL context", name);
    if (piece->facts.flags & forbidden)
        return CLN_INVALID(error, "%s has a buffer that kernels may not %s", name,
                           piece->facts.flags & CL_MEM_READ_ONLY ? "write" : "read");
    uint64_t length = piece->end - piece->begin;
    if (cln_add(piece->offset, length) > piece->facts.size)
        return CLN_INVALID(
            error, "%s needs %" PRIu64 " bytes from byte %" PRIu64 ", but its buffer has %" PRIu64,
            name, length, piece->offset, piece->facts.size);
    uint64_t alignment = cln_operand_alignment(operand);
    if ((piece->offset - piece->begin) % alignment != 0)
        return CLN_INVALID(error, "%s at offset %" PRIu64 " is not aligned to %" PRIu64 " bytes",
                           name, piece->offset, alignment);
    if (piece->facts.origin % CLN_WORD_BYTES != 0)
        return CLN_INVALID(error, "%s has a buffer over host memory that is not aligned to 4 bytes",
                           name);
    return CLINEAR_OK;
}

clinear_status cln_operand_locate(cln_operand *operand, const clinear_operand *given,
                                  const cln_box *whole, cl_context context, cl_mem_flags forbidden,
                                  clinear_error *error)
{
    if (given->chunks ? given->buffer || given->offset : given->chunk_count > 0)
        return CLN_INVALID(error,
                           "%s must have either a buffer and an offset, or chunks and their count",
                           operand->name);
    uint64_t needed = cln_operand_end(operand, whole), found = 0;
    const clinear_chunk only = {given->buffer, given->offset, needed};
    const clinear_chunk *chunks = given->chunks ? given->chunks : &only;
    size_t count = given->chunks ? given->chunk_count : 1;
    if (!(operand->pieces = calloc(count + 1, sizeof *operand->pieces)))
        return CLN_NO_MEMORY(error);

    for (size_t i = 0; i < count && found < needed; i++) {
        if (chunks[i].length == 0)
            continue;
        cln_piece *piece = &operand->pieces[operand->piece_count++];
        *piece =
            (cln_piece){.buffer = chunks[i].buffer, .offset = chunks[i].offset, .begin = found};
        found = piece->end = found + cln_min(chunks[i].length, needed - found);
        CLN_TRY(check_piece(operand, piece, context, forbidden, error));
    }
    if (found < needed)
        return CLN_INVALID(error, "%s needs %" PRIu64 " bytes, but its chunks total %" PRIu64,
                           operand->name, needed, found);
    return CLINEAR_OK;
}

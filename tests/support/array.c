#include "support/array.h"

#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>

enum { SPARE_BYTES = 64 };

/* Check's assertions write to a file even when they pass, so the inner loops here avoid them. */
static void decode(clinear_type type, const uint8_t *block, float *values)
{
    if (clinear_decode(type, block, clinear_type_get(type)->block_values, values, NULL) !=
        CLINEAR_OK)
        ck_abort_msg("cannot decode type %u", type);
}

static bool is_moderate(clinear_type type, const uint8_t *block)
{
    float values[256], largest = 0;
    decode(type, block, values);
    for (size_t i = 0; i < clinear_type_get(type)->block_values; i++)
        largest = isnan(values[i]) ? INFINITY : fmaxf(largest, fabsf(values[i]));
    return largest <= 2 && largest >= 0x1p-10F;
}

void random_blocks(random_state *random, clinear_type type, uint8_t *blocks, size_t count)
{
    size_t size = clinear_type_get(type)->block_bytes;
    for (uint8_t *block = blocks; block < blocks + count * size; block += size) {
        if (type == CLINEAR_F32)
            memcpy(block, &(float){random_float(random)}, size);
        else
            do
                random_bytes(random, block, size);
            while (!is_moderate(type, block));
    }
}

static size_t position_of(const array *made, size_t matrix, size_t row, size_t column)
{
    const clinear_type_info *type = clinear_type_get(made->is.type);
    size_t line = made->is.transposed ? column : row, along = made->is.transposed ? row : column;
    return matrix * made->operand.batch_stride + line * made->operand.row_stride +
           along / type->block_values * type->block_bytes;
}

/* Calls `visit` with each block's position in the image, and its values. */
static void for_each_block(array *made, void (*visit)(array *, size_t, float *, void *), void *data)
{
    size_t block_values = clinear_type_get(made->is.type)->block_values;
    for (size_t matrix = 0; matrix < made->count; matrix++)
        for (size_t row = 0; row < made->rows; row++)
            for (size_t column = 0; column < made->columns; column += block_values)
                visit(made, position_of(made, matrix, row, column),
                      array_row(made, matrix, row) + column, data);
}

static void fill_block(array *made, size_t position, float *values, void *random)
{
    if (random)
        random_blocks(random, made->is.type, made->image + position, 1);
    decode(made->is.type, made->image + position, values);
}

static int by_value(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static size_t buffer_size(const array *made, const clinear_chunk *chunk)
{
    return chunk->offset + chunk->length + (made->is.tight ? 0 : SPARE_BYTES);
}

static void add_chunk(array *made, size_t begin, size_t end)
{
    clinear_chunk *chunk = &made->chunks[made->operand.chunk_count++];
    *chunk = (clinear_chunk){.offset = made->is.offset, .length = end - begin};
    if (begin == end)
        return;
    size_t size = buffer_size(made, chunk);
    uint8_t *bytes = memset(malloc(size), POISON, size);
    memcpy(bytes + chunk->offset, made->image + begin, chunk->length);
    chunk->buffer = new_buffer(bytes, size);
    free(bytes);
}

static void cut_into_chunks(array *made, random_state *random)
{
    size_t ends[MAX_CUTS + 1], cuts = made->size ? made->is.cuts : 0;
    for (size_t i = 0; i < cuts; i++) {
        size_t row = random_below(random, made->rows), column = random_below(random, made->columns);
        ends[i] = position_of(made, random_below(random, made->count), row,
                              made->is.cut_rows_only ? 0 : column);
    }
    qsort(ends, cuts, sizeof *ends, by_value);
    ends[cuts] = made->size;
    for (size_t i = 0; i <= cuts; i++) {
        add_chunk(made, i ? ends[i - 1] : 0, ends[i]);
        if (i == 0 && cuts)
            add_chunk(made, 0, 0);
    }
}

void array_make(array *made, const layout *is, size_t count, size_t rows, size_t columns,
                bool poisoned, random_state *random)
{
    const clinear_type_info *type = clinear_type_get(is->type);
    size_t lines = is->transposed ? columns : rows;
    size_t line_bytes = (is->transposed ? rows : columns) / type->block_values * type->block_bytes;
    size_t stride = cln_round_up(line_bytes, is->row_multiple ? is->row_multiple : 1);
    *made = (array){.is = *is, .count = is->shared ? 1 : count, .rows = rows, .columns = columns};
    made->operand = (clinear_operand){
        .chunks = made->chunks,
        .row_stride = stride,
        .batch_stride = lines * stride + is->batch_gap,
        .type = is->type,
        .flags = (is->transposed ? CLINEAR_TRANSPOSED : 0U) | (is->shared ? CLINEAR_SHARED : 0U),
    };
    if (rows && columns)
        made->size = position_of(made, made->count - 1, rows - 1, columns - 1) + type->block_bytes;
    made->values = calloc(made->count * rows * columns + 1, sizeof *made->values);
    made->image = memset(malloc(made->size + 1), POISON, made->size);
    for_each_block(made, fill_block, poisoned ? NULL : random);
    cut_into_chunks(made, random);
}

void array_free(array *made)
{
    for (size_t i = 0; i < made->operand.chunk_count; i++)
        if (made->chunks[i].buffer)
            clReleaseMemObject(made->chunks[i].buffer);
    free(made->values);
    free(made->image);
}

static void take_block(array *made, size_t position, float *values, void *unused)
{
    (void)unused;
    decode(made->is.type, made->image + position, values);
    memset(made->image + position, POISON, clinear_type_get(made->is.type)->block_bytes);
}

static void assert_poison(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != POISON)
            ck_abort_msg("a byte outside the output was written");
}

void array_read(array *made)
{
    uint8_t *image = made->image;
    for (const clinear_chunk *chunk = made->chunks;
         chunk < made->chunks + made->operand.chunk_count; chunk++) {
        if (!chunk->buffer)
            continue;
        size_t size = buffer_size(made, chunk);
        uint8_t *bytes = malloc(size);
        read_buffer(chunk->buffer, 0, bytes, size);
        memcpy(image, bytes + chunk->offset, chunk->length);
        image += chunk->length;
        memset(bytes + chunk->offset, POISON, chunk->length);
        assert_poison(bytes, size);
        free(bytes);
    }
    for_each_block(made, take_block, NULL);
    assert_poison(made->image, made->size);
}

/* An operand of random values, laid out and cut as a test asks, with poison all around. */
#ifndef TESTS_ARRAY_H
#define TESTS_ARRAY_H

#include "support/device.h"
#include "support/random.h"

enum { MAX_CUTS = 8, POISON = 0xff /* in every byte, a NaN of each float type */ };

typedef struct layout {
    clinear_type type;
    bool transposed, shared;
    size_t row_multiple; /* the row stride is rounded up to this, if it is set */
    size_t batch_gap;    /* bytes between matrices */
    size_t offset;       /* in each buffer */
    bool tight;          /* buffers end with the last byte that is used */
    size_t cuts;         /* at random, between blocks; an empty chunk follows the first */
    bool cut_rows_only;
} layout;

typedef struct array {
    layout is;
    size_t count, rows, columns;
    float *values;  /* [count][rows][columns] */
    uint8_t *image; /* the chunks, joined */
    size_t size;
    clinear_chunk chunks[MAX_CUTS + 2];
    clinear_operand operand;
} array;

/* Poisoned arrays hold NaN; the others, values of both signs. */
void array_make(array *made, const layout *is, size_t count, size_t rows, size_t columns,
                bool poisoned, random_state *random);
void array_free(array *made);

/* Brings `values` back from the device, and fails if any other byte of a buffer has changed. */
void array_read(array *made);

static inline float *array_row(const array *made, size_t matrix, size_t row)
{
    return made->values + ((made->is.shared ? 0 : matrix) * made->rows + row) * made->columns;
}

/* Random blocks whose values are finite and of moderate size. */
void random_blocks(random_state *random, clinear_type type, uint8_t *blocks, size_t count);

#endif

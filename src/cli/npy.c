#include "cli/npy.h"

#include "base/sizes.h"
#include "cli/failure.h"
#include "cli/npy_header.h"
#include "cli/print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_VALUES = 4096 };

uint64_t npy_count(const npy_shape *shape)
{
    uint64_t count = 1;
    for (size_t i = 0; i < shape->dimensions; i++)
        count = cln_mul(count, shape->sides[i]);
    return count;
}

/* ---- Values ---------------------------------------------------------------------------------- */

static void reverse_each(uint8_t *bytes, size_t count, size_t width)
{
    for (uint8_t *value = bytes; value < bytes + count * width; value += width) {
        for (size_t i = 0; i < width / 2; i++) {
            uint8_t first = value[i];
            value[i] = value[width - 1 - i];
            value[width - 1 - i] = first;
        }
    }
}

static float narrow_f64(const uint8_t *little_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++)
        bits |= (uint64_t)little_endian[i] << 8 * i;
    double value;
    memcpy(&value, &bits, sizeof value);
    return (float)value;
}

static clinear_status convert(const npy_header *header, uint8_t *bytes, size_t count, float *values,
                              clinear_error *error)
{
    if (header->big_endian)
        reverse_each(bytes, count, header->value_bytes);
    if (header->value_bytes != sizeof(double))
        return clinear_decode(header->value_bytes == sizeof(float) ? CLINEAR_F32 : CLINEAR_F16,
                              bytes, count, values, error);
    for (size_t i = 0; i < count; i++)
        values[i] = narrow_f64(bytes + i * sizeof(double));
    return CLINEAR_OK;
}

/* Never leaves NULL, even for no values. */
static clinear_status resize(float **values, size_t count, clinear_error *error)
{
    float *resized = realloc(*values, (count + 1) * sizeof *resized);
    if (!resized)
        return CLI_NO_MEMORY(error);
    *values = resized;
    return CLINEAR_OK;
}

static clinear_status read_values(FILE *stream, const npy_header *header, float **values,
                                  clinear_error *error)
{
    size_t count = (size_t)npy_count(&header->shape), done = 0, capacity = 0;
    do {
        uint8_t chunk[CHUNK_VALUES * sizeof(double)];
        size_t wanted = (size_t)cln_min(count - done, CHUNK_VALUES);
        size_t got = fread(chunk, header->value_bytes, wanted, stream);
        if (got < wanted)
            return CLI_FAIL(error,
                            "the file is cut off after %zu of its %zu values; "
                            "save or download it again",
                            done + got, count);
        if (done == capacity) {
            capacity = (size_t)cln_min(count, 2 * capacity + CHUNK_VALUES);
            CLI_TRY(resize(values, capacity, error));
        }
        CLI_TRY(convert(header, chunk, got, *values + done, error));
        done += got;
    } while (done < count);
    return CLINEAR_OK;
}

static clinear_status put_in_c_order(npy_array *matrix, clinear_error *error)
{
    size_t count = (size_t)npy_count(&matrix->shape);
    uint64_t rows = matrix->shape.sides[0], columns = matrix->shape.sides[1];
    float *by_rows = NULL;
    CLI_TRY(resize(&by_rows, count, error));
    for (size_t i = 0; i < count; i++)
        by_rows[i] = matrix->values[i % columns * rows + i / columns];
    free(matrix->values);
    matrix->values = by_rows;
    return CLINEAR_OK;
}

/* ---- Arrays ---------------------------------------------------------------------------------- */

static clinear_status check_shape(const npy_shape *shape, clinear_error *error)
{
    if (shape->dimensions != 1 && shape->dimensions != 2)
        return CLI_FAIL(error, "the array's shape is %.200s; reshape it to one or two dimensions",
                        cli_shape_text(shape->sides, shape->dimensions).text);
    if (npy_count(shape) > SIZE_MAX / sizeof(double))
        return CLI_FAIL(error, "the array's shape, %.200s, overflows the address space",
                        cli_shape_text(shape->sides, shape->dimensions).text);
    return CLINEAR_OK;
}

static clinear_status read_array(FILE *stream, npy_array *array, clinear_error *error)
{
    npy_header header = {0};
    CLI_TRY(npy_read_header(stream, &header, error));
    CLI_TRY(check_shape(&header.shape, error));
    array->shape = header.shape;
    CLI_TRY(read_values(stream, &header, &array->values, error));
    if (header.fortran_order && header.shape.dimensions == 2)
        return put_in_c_order(array, error);
    return CLINEAR_OK;
}

clinear_status npy_read(FILE *stream, npy_array *array, clinear_error *error)
{
    npy_array read = {0};
    clinear_status status = read_array(stream, &read, error);
    if (ferror(stream))
        status = CLI_FAIL(error, "%s", strerror(errno));
    if (status == CLINEAR_OK)
        *array = read;
    else
        free(read.values);
    return status;
}

clinear_status npy_load(const char *path, npy_array *array, clinear_error *error)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return CLI_FAIL(error, "%.400s: %s", path, strerror(errno));
    clinear_error cause;
    clinear_status status = npy_read(stream, array, &cause);
    fclose(stream);
    if (status != CLINEAR_OK)
        return CLI_FAIL(error, "%.400s: %.600s", path, cause.message);
    return CLINEAR_OK;
}

void npy_write(FILE *stream, const npy_array *array)
{
    npy_write_header(stream, &array->shape);
    fwrite(array->values, sizeof *array->values, (size_t)npy_count(&array->shape), stream);
}

/* Whatever the .npy reader accepts is read back unchanged after it has been written. */
#include "base/error.h"
#include "cli/npy.h"
#include "files/writers.h"
#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static bool read_bytes(const void *bytes, size_t size, npy_array *array)
{
    clinear_error error = {0};
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    REQUIRE(stream);
    clinear_status status = npy_read(stream, array, &error);
    fclose(stream);
    REQUIRE(status == CLINEAR_OK || error.message[0]);
    return status == CLINEAR_OK;
}

static void check_round_trip(const npy_array *array)
{
    char *bytes;
    size_t size;
    FILE *stream = open_memstream(&bytes, &size);
    REQUIRE(stream);
    npy_write(stream, array);
    fclose(stream);

    npy_array again;
    REQUIRE(read_bytes(bytes, size, &again) && again.shape.dimensions == array->shape.dimensions);
    REQUIRE(!memcmp(again.shape.sides, array->shape.sides,
                    again.shape.dimensions * sizeof *again.shape.sides));
    REQUIRE(!memcmp(again.values, array->values, npy_count(&array->shape) * sizeof(float)));
    free(again.values);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    npy_array array;
    if (read_bytes(bytes, size, &array)) {
        check_round_trip(&array);
        free(array.values);
    }
    return 0;
}

bool put_seed(FILE *file, unsigned index)
{
    static const struct {
        const char *dictionary;
        size_t bytes;
    } seeds[] = {
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }", 24},
        {"{'descr': '>f8', 'fortran_order': True, 'shape': (3L, 2L), }", 48},
        {"{\"shape\": (4100,), \"descr\": \"<f2\", \"fortran_order\": False}", 8200},
        {"{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (), }", 4},
    };
    if (index >= CLN_COUNT(seeds))
        return false;
    put_npy_header(file, 1 + (int)index % 3, seeds[index].dictionary);
    put_zeros(file, seeds[index].bytes);
    return true;
}

#include "cases/case.h"

#include "base/sizes.h"
#include "device/driver.h"
#include "format/random.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, POISON = 0xfe /* NaN, or vast, in every type */ };

void cln_case_begin(cln_case *own, cln_venue venue, const cln_work *work)
{
    *own = (cln_case){venue, *work, .random = work->turn + 1,
                      .commands = {venue.programs, .submission = venue.submission}, .share = 1};
}

void cln_case_close(cln_case *own)
{
    if (own->buffer) {
        clFinish(cln_queue_of(own));
        clReleaseMemObject(own->buffer);
    }
    if (own->scratch)
        clReleaseMemObject(own->scratch);
    cln_commands_clear(&own->commands);
    for (size_t i = 0; i < own->count; i++)
        free(own->arrays[i].host), free(own->arrays[i].values);
}

/* ---- Arrays ---------------------------------------------------------------------------------- */

static const cln_format *format_of(const cln_array *array)
{
    return cln_format_of(array->is.type);
}

static uint64_t rows_of(const cln_array *array)
{
    return array->count / array->is.size[0];
}

/* Kernels move integers as floats. */
cln_array *cln_case_add(cln_case *own, cln_sketch sketch)
{
    assert(own->count < CLN_MOST_ARRAYS);
    cln_array *array = &own->arrays[own->count++];
    *array = (cln_array){
        {cln_halves(own->bytes), .type = sketch.type == CLN_INDICES ? CLINEAR_F32 : sketch.type},
        sketch,
        own->bytes,
        .count = 1};
    const clinear_type_info *type = &format_of(array)->info;
    uint64_t stride = type->block_bytes;
    for (size_t side = 0; side < CLN_COUNT(sketch.size); side++) {
        uint64_t size = cln_max(sketch.size[side], 1);
        array->is.size[side] = (unsigned)size, array->is.stride[side] = (unsigned)stride;
        array->count = cln_mul(array->count, size);
        stride = side ? cln_mul(stride, size)
                      : cln_round_up(cln_mul(stride, size / type->block_values),
                                     cln_max(sketch.row_alignment, 1));
    }
    array->bytes = cln_round_up(stride, ALIGNMENT);
    own->bytes = cln_add(own->bytes, cln_mul(array->bytes, cln_max(sketch.copies, 1)));
    return array;
}

static void decode_row(const cln_array *array, uint64_t row, float *values)
{
    const uint8_t *bytes = array->host + row * array->is.stride[1];
    if (array->sketch.type != CLN_INDICES)
        clinear_decode(array->is.type, bytes, array->is.size[0], values, NULL);
    for (size_t i = 0; array->sketch.type == CLN_INDICES && i < array->is.size[0]; i++)
        values[i] = (float)((const int32_t *)bytes)[i];
}

/* Padded rows move apart from the last one on, and leave random bytes between them. */
static void randomize(cln_case *own, cln_array *array)
{
    const cln_format *format = format_of(array);
    size_t row_bytes =
        (size_t)array->is.size[0] / format->info.block_values * format->info.block_bytes;
    cln_random_blocks(format, array->count / format->info.block_values, &own->random, array->host);
    for (uint64_t row = rows_of(array); row_bytes < array->is.stride[1] && row-- > 0;)
        memmove(array->host + row * array->is.stride[1], array->host + row * row_bytes, row_bytes);
}

static clinear_status fill(cln_case *own, cln_array *array, clinear_error *error)
{
    bool is_output = array->sketch.is_output, has_values = is_output || cln_is_small(own);
    array->host = calloc(cln_size(array->bytes), 1);
    array->values =
        has_values ? calloc(cln_size(array->count), (1U + is_output) * sizeof(float)) : NULL;
    if (!array->host || (has_values && !array->values))
        return CLN_NO_MEMORY(error);
    if (is_output) {
        array->allowed = array->values + array->count;
    } else if (array->sketch.type != CLN_INDICES) {
        randomize(own, array);
        for (uint64_t row = 0; has_values && row < rows_of(array); row++)
            decode_row(array, row, cln_row(array, row, 0));
    }
    return CLINEAR_OK;
}

clinear_status cln_case_fill(cln_case *own, clinear_error *error)
{
    if (own->bytes >
        cln_min(own->venue.programs->device->properties.info.max_allocation_bytes, INT32_MAX))
        return CLN_UNSUPPORTED(error, "its case is larger than the device's largest buffer");
    for (size_t i = 0; i < own->count; i++)
        CLN_TRY(fill(own, &own->arrays[i], error));
    return CLINEAR_OK;
}

void cln_put(cln_array *array, uint64_t index, float value)
{
    uint64_t width = array->is.size[0];
    uint8_t *at =
        array->host + index / width * array->is.stride[1] + index % width * array->is.stride[0];
    if (array->sketch.type == CLN_INDICES) {
        *(int32_t *)at = (int32_t)value;
    } else {
        cln_store_plain(array->is.type, value, at);
        clinear_decode(array->is.type, at, 1, &value, NULL);
    }
    if (array->values)
        array->values[index] = value;
}

/* Counting by a prime visits them all, unless the count is its multiple. */
void cln_shuffle(cln_case *own, cln_array *array, uint64_t first, uint64_t count, float step)
{
    enum { PRIME = 1000003 };
    uint64_t start = cln_random_bits(&own->random);
    for (uint64_t i = 0; i < count; i++)
        cln_put(array, first + i, (float)((start + i * PRIME) % count) * step);
}

float cln_rounding_of(clinear_type type)
{
    switch (type) {
    case CLINEAR_F32:
        return 0;
    case CLINEAR_F16:
        return 0x1p-10F;
    case CLINEAR_BF16:
    case CLINEAR_Q8_0:
        return 0x1p-7F;
    default:
        return 0.2F;
    }
}

void cln_allow(cln_array *array, float share)
{
    float largest = 0;
    for (uint64_t i = 0; i < array->count; i++)
        largest = fmaxf(largest, fabsf(array->values[i]));
    for (uint64_t i = 0; i < array->count; i++)
        array->allowed[i] = (share + cln_rounding_of(array->is.type)) * largest;
}

/* ---- On the device --------------------------------------------------------------------------- */

static clinear_status write_array(const cln_case *own, const cln_array *array, clinear_error *error)
{
    for (uint64_t copy = 0; copy < cln_max(array->sketch.copies, 1); copy++)
        CLN_TRY(cln_driver(clEnqueueWriteBuffer(cln_queue_of(own), own->buffer, CL_TRUE,
                                                (size_t)(array->offset + copy * array->bytes),
                                                (size_t)array->bytes, array->host, 0, NULL, NULL),
                           "copy a case to the device", error));
    return CLINEAR_OK;
}

clinear_status cln_case_upload(cln_case *own, clinear_error *error)
{
    CLN_TRY(cln_buffer_create(own->venue.programs->device, CL_MEM_READ_WRITE, own->bytes, NULL,
                              &own->buffer, error));
    for (cln_array *array = own->arrays; array < own->arrays + own->count; array++) {
        if (array->sketch.is_output)
            continue;
        CLN_TRY(write_array(own, array, error));
        free(array->host), array->host = NULL;
    }
    return CLINEAR_OK;
}

/* A kernel that has failed to run is not wrong, and only its event tells. */
static clinear_status run(const cln_case *own, clinear_error *error)
{
    cl_event done;
    CLN_TRY(cln_driver(cln_commands_enqueue(&own->commands, cln_queue_of(own), 0, NULL, &done),
                       "run a case", error));
    cl_int code = clWaitForEvents(1, &done);
    clReleaseEvent(done);
    return cln_driver(code, "run a case", error);
}

/* Kernels that round differ from those that do not by a few hundredths of this, at the most. */
static void adopt(cln_array *array)
{
    double squares = 0;
    for (uint64_t row = 0; row < rows_of(array); row++)
        decode_row(array, row, cln_row(array, row, 0));
    for (uint64_t i = 0; i < array->count; i++)
        squares += (double)array->values[i] * array->values[i];
    float usual =
        array->sketch.type == CLN_INDICES ? 0 : (float)sqrt(squares / (double)array->count);
    for (uint64_t i = 0; i < array->count; i++)
        array->allowed[i] = usual / 4;
}

static bool holds_its_answer(const cln_array *array, float *found)
{
    bool holds = true;
    for (uint64_t row = 0, at = 0; row < rows_of(array); row++) {
        decode_row(array, row, found);
        for (size_t i = 0; i < array->is.size[0]; i++, at++)
            holds &= isnan(array->values[at]) || found[i] == array->values[at] ||
                     fabsf(found[i] - array->values[at]) <= array->allowed[at];
    }
    return holds;
}

static clinear_status judge(const cln_case *own, cln_array *array, bool adopts, bool *is_right,
                            clinear_error *error)
{
    CLN_TRY(cln_driver(clEnqueueReadBuffer(cln_queue_of(own), own->buffer, CL_TRUE,
                                           (size_t)array->offset, (size_t)array->bytes, array->host,
                                           0, NULL, NULL),
                       "get a case's results", error));
    if (adopts)
        return adopt(array), CLINEAR_OK;
    float *found = malloc(array->is.size[0] * sizeof *found);
    if (!found)
        return CLN_NO_MEMORY(error);
    *is_right &= holds_its_answer(array, found);
    free(found);
    return CLINEAR_OK;
}

clinear_status cln_case_check(cln_case *own, bool adopts, bool *is_right, clinear_error *error)
{
    cln_array *end = own->arrays + own->count;
    for (cln_array *array = own->arrays; array < end; array++) {
        if (array->sketch.is_output) {
            memset(array->host, POISON, (size_t)array->bytes);
            CLN_TRY(write_array(own, array, error));
        }
    }
    CLN_TRY(run(own, error));
    *is_right = true;
    for (cln_array *array = own->arrays; array < end; array++)
        if (array->sketch.is_output)
            CLN_TRY(judge(own, array, adopts, is_right, error));
    return CLINEAR_OK;
}

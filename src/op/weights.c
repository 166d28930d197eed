#include "op/weights.h"

#include "../cl/base/facts.h"
#include "base/mapped.h"
#include "base/sizes.h"
#include "device/driver.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MIB = 1 << 20, ROWS_FOR_ALIGNMENT = 16 };

/* Intel's GPU driver, for one, pins aligned memory for writing, which a read-only mapping refuses.
 */
static bool borrow_chunk(clinear_context *context, const void *data, clinear_chunk *chunk)
{
    const cln_device *device = &context->device;
    clinear_error cause;
    if (!device->properties.info.unified_memory || (uintptr_t)data % CLN_WORD_BYTES != 0)
        return false;
    if (cln_buffer_create(device, CL_MEM_READ_ONLY, chunk->length, data, &chunk->buffer, &cause) ==
        CLINEAR_OK)
        return true;
    if (!atomic_exchange(&context->cannot_borrow, true))
        cln_log(&device->logger, CLINEAR_LOG_WARNING,
                "copying weights that the driver will not use in place: %s", cause.message);
    return false;
}

static clinear_status load_chunk(clinear_context *context, const void *data, bool borrow,
                                 clinear_chunk *chunk, clinear_error *error)
{
    const cln_device *device = &context->device;
    if (borrow && borrow_chunk(context, data, chunk))
        return CLINEAR_OK;
    CLN_TRY(cln_buffer_create(device, CL_MEM_READ_ONLY, cln_round_up(chunk->length, CLN_WORD_BYTES),
                              NULL, &chunk->buffer, error));
    return cln_driver(clEnqueueWriteBuffer(device->side_queue, chunk->buffer, CL_TRUE, 0,
                                           cln_size(chunk->length), data, 0, NULL, NULL),
                      "copy weights to the device", error);
}

/* Some drivers allocate lazily and never refuse, so we keep count ourselves. */
static clinear_status reserve(clinear_weights *weights, uint64_t bytes, clinear_error *error)
{
    const clinear_device_info *device = clinear_context_device(weights->context);
    uint64_t loaded = atomic_fetch_add(&weights->context->loaded_bytes, bytes);
    weights->bytes = bytes;
    if (cln_add(loaded, bytes) > device->memory_bytes)
        return CLN_FAIL(error, CLINEAR_OUT_OF_MEMORY,
                        "%" PRIu64 " MiB of weights do not fit in the %" PRIu64 " MiB of %s",
                        cln_div_up(cln_add(loaded, bytes), MIB), device->memory_bytes / MIB,
                        device->name);
    return CLINEAR_OK;
}

static clinear_status load_chunks(clinear_weights *weights, const char *data, uint64_t bytes,
                                  uint64_t chunk_bytes, bool borrow, clinear_error *error)
{
    CLN_TRY(reserve(weights, bytes, error));
    CLN_TRY(cln_check_mapped((uintptr_t)data, error));
    for (uint64_t done = 0; done < bytes; done += chunk_bytes) {
        clinear_chunk *chunk = &weights->chunks[weights->chunk_count++];
        chunk->length = cln_min(chunk_bytes, bytes - done);
        CLN_TRY(load_chunk(weights->context, data + done, borrow, chunk, error));
    }
    /* A blocking write may return before the bytes arrive, and plans run on other queues. */
    CLN_TRY(cln_driver(clFinish(weights->context->device.side_queue), "copy weights to the device",
                       error));
    return cln_check_mapped((uintptr_t)data, error);
}

static void release(clinear_weights *weights)
{
    for (size_t i = 0; i < weights->chunk_count; i++)
        if (weights->chunks[i].buffer)
            clReleaseMemObject(weights->chunks[i].buffer);
    atomic_fetch_sub(&weights->context->loaded_bytes, weights->bytes);
    free(weights);
}

clinear_status clinear_weights_load(clinear_context *context, clinear_type type, const void *data,
                                    uint64_t n, uint64_t k, uint32_t flags,
                                    clinear_weights **weights, clinear_error *error)
{
    if (weights)
        *weights = NULL;
    if (!context || !weights)
        return CLN_INVALID(error, "%s is NULL", context ? "weights" : "context");
    if (flags & ~(uint32_t)CLINEAR_BORROW)
        return CLN_INVALID(error, "the weights have unknown flags: %#" PRIx32, flags);
    CLN_TRY(cln_driver_usable(error));
    const cln_format *format;
    uint64_t row_bytes;
    CLN_TRY(cln_format_get(type, &format, error));
    CLN_TRY(cln_row_bytes(format, k, &row_bytes, error));
    uint64_t bytes = cln_mul(n, row_bytes);
    if (bytes >= SIZE_MAX / 2)
        return CLN_INVALID(error, "the size of %" PRIu64 " rows of %" PRIu64 " weights overflows",
                           n, k);
    if (bytes > 0 && !data)
        return CLN_INVALID(error, "data is NULL");

    /* Chunks are whole rows, so that no sum is cut, and where possible keep the first's alignment.
     */
    const clinear_device_info *device = clinear_context_device(context);
    uint64_t rows =
        bytes ? device->max_allocation_bytes / CLN_WORD_BYTES * CLN_WORD_BYTES / row_bytes : 1;
    if (rows == 0)
        return CLN_UNSUPPORTED(
            error, "one row of %" PRIu64 " bytes is larger than the device's largest buffer",
            row_bytes);
    if (rows < n && rows > ROWS_FOR_ALIGNMENT)
        rows -= rows % ROWS_FOR_ALIGNMENT;
    uint64_t chunk_count =
        bytes ? cln_div_up(cln_min(bytes, device->memory_bytes), rows * row_bytes) : 0;

    clinear_weights *loaded =
        calloc(1, cln_size(sizeof *loaded + chunk_count * sizeof loaded->chunks[0]));
    if (!loaded)
        return CLN_NO_MEMORY(error);
    *loaded = (clinear_weights){.context = context, .type = type, .n = n, .k = k};
    clinear_status status =
        load_chunks(loaded, data, bytes, rows * row_bytes, flags & CLINEAR_BORROW, error);
    if (status == CLINEAR_OK)
        *weights = loaded;
    else
        release(loaded);
    return status;
}

void clinear_weights_free(clinear_weights *weights)
{
    if (weights && !cln_driver_is_inherited())
        release(weights);
}

clinear_operand clinear_weights_operand(const clinear_weights *weights)
{
    return (clinear_operand){
        .chunks = weights->chunks, .chunk_count = weights->chunk_count, .type = weights->type};
}

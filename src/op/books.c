#include "op/books.h"

#include "device/driver.h"

clinear_status cln_codebook_buffer(clinear_context *context, const cln_codebook *book,
                                   cl_mem *buffer, clinear_error *error)
{
    *buffer = NULL;
    if (!book)
        return CLINEAR_OK;
    cl_mem *kept = &context->codebooks[book - cln_codebooks];
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&context->codebook_lock);
    if (!*kept) {
        uint8_t bytes[CLN_MAX_CODEBOOK_BYTES];
        cln_codebook_expand(book, bytes);
        *kept = clCreateBuffer(context->device.cl, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                               cln_codebook_bytes(book), bytes, &code);
    }
    *buffer = *kept;
    pthread_mutex_unlock(&context->codebook_lock);
    return cln_driver(code, "allocate a codebook", error);
}

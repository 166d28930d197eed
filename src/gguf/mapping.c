#include "gguf/mapping.h"

#include "gguf/bounds.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static clinear_status map_descriptor(int descriptor, cln_mapping *mapping, clinear_error *error)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return CLN_BAD_FILE(error, "%s", strerror(errno));
    if (S_ISDIR(file.st_mode))
        return CLN_BAD_FILE(error, "this is a directory; name a .gguf file in it");
    if (!S_ISREG(file.st_mode))
        return CLN_BAD_FILE(error, "a pipe or a device cannot be mapped; save the model to a file");
    if (file.st_size == 0)
        return CLN_BAD_FILE(error, "the file is empty; download it again");
    if ((uint64_t)file.st_size > PTRDIFF_MAX)
        return CLN_FAIL(error, CLINEAR_OUT_OF_MEMORY, "the file is larger than the address space");

    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        clinear_status status = errno == ENOMEM ? CLINEAR_OUT_OF_MEMORY : CLINEAR_FILE_ERROR;
        return CLN_FAIL(error, status, "cannot map the file: %s", strerror(errno));
    }
    *mapping =
        (cln_mapping){bytes, (size_t)file.st_size, cln_guard_mapping(bytes, (size_t)file.st_size)};
    if (mapping->guard)
        return CLINEAR_OK;
    munmap(bytes, mapping->size);
    return CLN_NO_MEMORY(error);
}

clinear_status cln_map(const char *path, cln_mapping *mapping, clinear_error *error)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return CLN_BAD_FILE(error, "%s", strerror(errno));
    clinear_status status = map_descriptor(descriptor, mapping, error);
    close(descriptor);
    return status;
}

void cln_unmap(const cln_mapping *mapping)
{
    cln_guard_end(mapping->guard);
    munmap(mapping->bytes, mapping->size);
}

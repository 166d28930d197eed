#include "device/binaries.h"

#include "base/store.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

enum { KEY_DIGITS = 16, MAX_CONTEXT_DEVICES = 64 };

/* A file is this seal, then the binary. Drivers crash on damaged binaries, so they see none. */
static uint64_t seal_of(uint64_t key, const unsigned char *binary, size_t size)
{
    return cln_hash_quickly(key, binary, size);
}

static void name_file(char path[PATH_MAX], const char *folder, uint64_t key)
{
    snprintf(path, PATH_MAX, "%s/%0*" PRIx64 ".bin", folder, KEY_DIGITS, key);
}

bool cln_binary_exists(const char *folder, uint64_t key)
{
    char path[PATH_MAX];
    name_file(path, folder, key);
    return access(path, F_OK) == 0;
}

cl_program cln_binary_load(const cln_device *device, const char *folder, uint64_t key)
{
    char path[PATH_MAX];
    name_file(path, folder, key);
    size_t size;
    char *file = cln_read_file(path, CLN_BINARIES_LIMIT, &size);
    if (!file)
        return NULL;

    cl_program program = NULL;
    uint64_t seal;
    if (size > sizeof seal) {
        const unsigned char *binary = (unsigned char *)file + sizeof seal;
        size -= sizeof seal;
        memcpy(&seal, file, sizeof seal);
        if (seal == seal_of(key, binary, size))
            program = clCreateProgramWithBinary(device->cl, 1, &device->properties.info.id, &size,
                                                &binary, NULL, NULL);
    }
    free(file);
    if (program)
        utime(path, NULL);
    else
        cln_log(&device->logger, CLINEAR_LOG_WARNING, "%s is damaged; building it again", path);
    return program;
}

/* Ours are binaries, and the temporary files of writers that were killed. */
static bool is_ours(const char *name)
{
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           strncmp(name + KEY_DIGITS, ".bin", 4) == 0;
}

static bool remove_oldest_if_full(const char *folder)
{
    char path[PATH_MAX], oldest[PATH_MAX] = "";
    time_t oldest_time = 0;
    off_t total = 0;
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (!is_ours(entry->d_name) || stat(path, &status) != 0)
            continue;
        total += status.st_size;
        if (!*oldest || status.st_mtime < oldest_time)
            memcpy(oldest, path, sizeof oldest), oldest_time = status.st_mtime;
    }
    closedir(listing);
    return total > CLN_BINARIES_LIMIT && unlink(oldest) == 0;
}

static void trim(const char *folder)
{
    while (remove_oldest_if_full(folder))
        continue;
}

/* The program's binary for our device, after `room` spare bytes; the caller's context may have
 * other devices too. */
static unsigned char *extract(const cln_device *device, cl_program program, size_t room,
                              size_t *size)
{
    cl_device_id ids[MAX_CONTEXT_DEVICES] = {0};
    size_t sizes[MAX_CONTEXT_DEVICES] = {0};
    unsigned char *binaries[MAX_CONTEXT_DEVICES] = {0};
    size_t list_bytes = 0, ours = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof ids, ids, &list_bytes) != CL_SUCCESS ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL) != CL_SUCCESS)
        return NULL;
    for (size_t i = 0; i < MAX_CONTEXT_DEVICES; i++)
        if (ids[i] == device->properties.info.id)
            ours = i;
    unsigned char *file = sizes[ours] ? malloc(room + sizes[ours]) : NULL;
    if (!file)
        return NULL;
    binaries[ours] = file + room;
    *size = sizes[ours];
    if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, list_bytes, binaries, NULL) == CL_SUCCESS)
        return file;
    free(file);
    return NULL;
}

bool cln_binary_save(const cln_device *device, const char *folder, uint64_t key, cl_program program)
{
    uint64_t seal;
    size_t size;
    unsigned char *file = extract(device, program, sizeof seal, &size);
    if (!file) {
        cln_log(&device->logger, CLINEAR_LOG_INFO,
                "keeping no more programs, since one has no binary");
        return false;
    }
    seal = seal_of(key, file + sizeof seal, size);
    memcpy(file, &seal, sizeof seal);

    char path[PATH_MAX];
    name_file(path, folder, key);
    bool saved = cln_replace_file(path, file, sizeof seal + size);
    if (saved)
        trim(folder);
    else
        cln_log(&device->logger, CLINEAR_LOG_WARNING,
                "cannot keep built programs in %s: %s; set CLINEAR_CACHE_DIR", folder,
                strerror(errno));
    free(file);
    return saved;
}

#include "base/store.h"

#include "base/host.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_open_file(int file, size_t limit, size_t *size)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return NULL;
    if ((uint64_t)status.st_size > limit) {
        errno = EFBIG;
        return NULL;
    }
    char *bytes = malloc((size_t)status.st_size + 1);
    ssize_t count = bytes ? read(file, bytes, (size_t)status.st_size) : -1;
    if (count < 0) {
        free(bytes);
        return NULL;
    }
    bytes[count] = '\0';
    *size = (size_t)count;
    return bytes;
}

char *cln_read_file(const char *path, size_t limit, size_t *size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    char *bytes = read_open_file(file, limit, size);
    close(file);
    return bytes;
}

/* A failure here shows when the file is created. */
static void make_parents(char *path)
{
    for (char *slash = path; (slash = strpbrk(slash + 1, CLN_SLASHES));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool write_all(int file, const char *bytes, size_t size)
{
    for (ssize_t count; size > 0; bytes += count, size -= (size_t)count)
        if ((count = write(file, bytes, size)) < 0)
            return false;
    return true;
}

bool cln_replace_file(const char *path, const void *bytes, size_t size)
{
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= (int)sizeof temporary) {
        errno = ENAMETOOLONG;
        return false;
    }
    make_parents(temporary);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return false;
    bool written = write_all(file, bytes, size);
    if (close(file) == 0 && written && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

int cln_open_locked(char *path, bool wait)
{
    make_parents(path);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    while (file >= 0 && flock(file, LOCK_EX | (wait ? 0 : LOCK_NB)) != 0) {
        if (errno != EINTR) {
            close(file);
            return -1;
        }
    }
    return file;
}

/* Closing alone would leave the lock with any child that was forked meanwhile. */
void cln_close_locked(int file)
{
    flock(file, LOCK_UN);
    close(file);
}

uint64_t cln_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

uint64_t cln_hash_quickly(uint64_t hash, const void *bytes, size_t size)
{
    const char *at = bytes;
    for (uint64_t word; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return cln_hash(hash, at, size);
}

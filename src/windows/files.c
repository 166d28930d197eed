#include "base/mapped.h"
#include "windows/wide.h"

static HANDLE handle_of(int file)
{
    return (HANDLE)_get_osfhandle(file);
}

/* Others may rename or remove it meanwhile, and it may be a folder. */
static HANDLE open_handle(const char *path, DWORD rights, DWORD creation)
{
    return CreateFileW(cln_widen(path).text, rights,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, creation,
                       FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

/* ---- Open files ------------------------------------------------------------------------------ */

int open(const char *path, int flags, ...)
{
    HANDLE handle = open_handle(path,
                                (flags & O_WRONLY ? 0 : GENERIC_READ) |
                                    (flags & (O_WRONLY | O_RDWR) ? GENERIC_WRITE : 0),
                                flags & O_EXCL    ? CREATE_NEW
                                : flags & O_TRUNC ? CREATE_ALWAYS
                                : flags & O_CREAT ? OPEN_ALWAYS
                                                  : OPEN_EXISTING);
    return handle == INVALID_HANDLE_VALUE ? cln_outcome(FALSE)
                                          : _open_osfhandle((intptr_t)handle, O_BINARY);
}

FILE *fopen(const char *path, const char *mode)
{
    return _wfopen(cln_widen(path).text, cln_widen(mode).text);
}

int mkostemp(char *name, int flags)
{
    enum { DIGITS = 6 };
    char *digits = name + strlen(name) - DIGITS;
    for (unsigned long number = GetCurrentThreadId() * 4099 + GetTickCount();; number++) {
        sprintf(digits, "%06lx", number % (1 << 4 * DIGITS));
        int file = open(name, flags | O_RDWR | O_CREAT | O_EXCL);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

mode_t umask(mode_t mask)
{
    return (mode_t)_umask(mask);
}

ssize_t read(int file, void *bytes, size_t size)
{
    return _read(file, bytes, size < INT_MAX ? (unsigned)size : INT_MAX);
}

ssize_t write(int file, const void *bytes, size_t size)
{
    return _write(file, bytes, size < INT_MAX ? (unsigned)size : INT_MAX);
}

/* A lock keeps others from reading what it covers, so this lies past any end. */
int flock(int file, int action)
{
    OVERLAPPED place = {.OffsetHigh = 1 << 30};
    DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | (action & LOCK_NB ? LOCKFILE_FAIL_IMMEDIATELY : 0);
    return cln_outcome(action & LOCK_UN ? UnlockFileEx(handle_of(file), 0, 1, 0, &place)
                                        : LockFileEx(handle_of(file), flags, 0, 1, 0, &place));
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset)
{
    return lseek(file, offset, SEEK_SET) < 0 ? -1 : write(file, bytes, size);
}

static int describe(HANDLE handle, struct stat *status)
{
    const int64_t ticks_in_a_second = 10000000, seconds_before_1970 = 11644473600;
    BY_HANDLE_FILE_INFORMATION is;
    *status = (struct stat){.st_mode = S_IFCHR, .st_nlink = 1, .st_ino = (uintptr_t)handle};
    if (GetFileType(handle) != FILE_TYPE_DISK)
        return 0;
    if (!GetFileInformationByHandle(handle, &is))
        return cln_outcome(FALSE);
    int64_t ticks =
        (int64_t)is.ftLastWriteTime.dwHighDateTime << 32 | is.ftLastWriteTime.dwLowDateTime;
    *status = (struct stat){is.dwVolumeSerialNumber,
                            (uint64_t)is.nFileIndexHigh << 32 | is.nFileIndexLow,
                            is.nNumberOfLinks,
                            is.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR : S_IFREG,
                            (int64_t)is.nFileSizeHigh << 32 | is.nFileSizeLow,
                            ticks / ticks_in_a_second - seconds_before_1970};
    return 0;
}

int fstat(int file, struct stat *status)
{
    return describe(handle_of(file), status);
}

/* ---- Mapped files. Windows lets nobody cut one short, so they need no guard. ------------------
 */

void *mmap(void *at, size_t size, int protection, int flags, int file, off_t offset)
{
    (void)at, (void)protection, (void)flags, (void)offset;
    HANDLE mapping = CreateFileMappingW(handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
    void *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size) : NULL;
    cln_outcome(bytes != NULL);
    if (mapping)
        CloseHandle(mapping);
    return bytes;
}

int munmap(void *bytes, size_t size)
{
    (void)size;
    return cln_outcome(UnmapViewOfFile(bytes));
}

cln_guard *cln_guard_mapping(const void *bytes, size_t size)
{
    (void)size;
    return (cln_guard *)bytes;
}

void cln_guard_end(cln_guard *guard)
{
    (void)guard;
}

clinear_status cln_check_mapped(uintptr_t address, clinear_error *error)
{
    (void)address, (void)error;
    return CLINEAR_OK;
}

/* ---- Paths ----------------------------------------------------------------------------------- */

int stat(const char *path, struct stat *status)
{
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING);
    if (handle == INVALID_HANDLE_VALUE)
        return cln_outcome(FALSE);
    int outcome = describe(handle, status);
    CloseHandle(handle);
    return outcome;
}

int access(const char *path, int wish)
{
    return _waccess(cln_widen(path).text, wish & ~X_OK);
}

int mkdir(const char *path, mode_t mode)
{
    (void)mode;
    return cln_outcome(CreateDirectoryW(cln_widen(path).text, NULL));
}

int rename(const char *from, const char *to)
{
    return cln_outcome(
        MoveFileExW(cln_widen(from).text, cln_widen(to).text, MOVEFILE_REPLACE_EXISTING));
}

int unlink(const char *path)
{
    return cln_outcome(DeleteFileW(cln_widen(path).text));
}

int utime(const char *path, const struct utimbuf *times)
{
    (void)times;
    return _wutime(cln_widen(path).text, NULL);
}

/* Nothing counts as a link. */
ssize_t readlink(const char *path, char *target, size_t size)
{
    (void)path, (void)target, (void)size;
    return errno = EINVAL, -1;
}

/* With forward slashes. The running program has the name that Linux gives it. */
char *realpath(const char *path, char real[PATH_MAX])
{
    cln_wide whole;
    DWORD length = strcmp(path, "/proc/self/exe") == 0
                       ? GetModuleFileNameW(NULL, whole.text, PATH_MAX)
                       : GetFullPathNameW(cln_widen(path).text, PATH_MAX, whole.text, NULL);
    if (length == 0 || length >= PATH_MAX || _waccess(whole.text, F_OK) != 0 ||
        !WideCharToMultiByte(CP_UTF8, 0, whole.text, -1, real, PATH_MAX, NULL, NULL))
        return NULL;
    for (char *slash = real; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return real;
}

/* ---- Folders --------------------------------------------------------------------------------- */

struct cln_listing {
    _WDIR *wide;
    struct dirent entry;
};

DIR *opendir(const char *path)
{
    DIR *listing = malloc(sizeof *listing);
    if (listing && (listing->wide = _wopendir(cln_widen(path).text)))
        return listing;
    free(listing);
    return NULL;
}

struct dirent *readdir(DIR *listing)
{
    const struct _wdirent *next = _wreaddir(listing->wide);
    if (!next)
        return NULL;
    WideCharToMultiByte(CP_UTF8, 0, next->d_name, -1, listing->entry.d_name,
                        sizeof listing->entry.d_name, NULL, NULL);
    return &listing->entry;
}

int closedir(DIR *listing)
{
    int outcome = _wclosedir(listing->wide);
    free(listing);
    return outcome;
}

/* Between clinear's UTF-8 and errno, and Windows' UTF-16 and error codes. */
#ifndef CLN_WINDOWS_WIDE_H
#define CLN_WINDOWS_WIDE_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>
#include <stdbool.h>

typedef struct cln_wide {
    wchar_t text[PATH_MAX];
} cln_wide;

/* Empty if it is too long. */
static inline cln_wide cln_widen(const char *text)
{
    cln_wide wide;
    if (!MultiByteToWideChar(CP_UTF8, 0, text, -1, wide.text, PATH_MAX))
        *wide.text = 0;
    return wide;
}

/* To be freed. */
static inline char *cln_narrow(const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = malloc((size_t)size);
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

/* 0, or -1 with the last error in errno. */
static inline int cln_outcome(BOOL has_succeeded)
{
    if (has_succeeded)
        return 0;
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
        return errno = ENOENT, -1;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return errno = EEXIST, -1;
    case ERROR_DISK_FULL:
        return errno = ENOSPC, -1;
    case ERROR_NOT_ENOUGH_MEMORY:
        return errno = ENOMEM, -1;
    default:
        return errno = EACCES, -1;
    }
}

#endif

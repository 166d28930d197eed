/* The part of POSIX that clinear uses and MinGW lacks, or has only for paths in the local code
 * page. Paths and variables are UTF-8 here. On Windows, the compiler includes this before every
 * file. */
#ifndef CLN_WINDOWS_POSIX_H
#define CLN_WINDOWS_POSIX_H

/* Libtool sets it, and pthread.h would then ask for a DLL. */
#undef DLL_EXPORT

#include <dirent.h>
#include <fcntl.h>
#include <io.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#define CLN_SLASHES "/\\"
#define CLN_BETWEEN_PATHS ";"
#define CLN_QUOTE '"'
#define CLN_LIBRARY(name) name ".dll"

#undef PATH_MAX
#define PATH_MAX 4096
#define __printf__ __MINGW_PRINTF_FORMAT

/* ---- files.c --------------------------------------------------------------------------------- */

#undef stat
#undef fstat
#define stat cln_stat
#define fstat cln_fstat
#define open cln_open
#define fopen cln_fopen
#define access cln_access
#define mkdir cln_mkdir
#define rename cln_rename
#define unlink cln_unlink
#define utime cln_utime
#define mkstemp(name) mkostemp(name, 0)
#define opendir cln_opendir
#define readdir cln_readdir
#define closedir cln_closedir
#define dirent cln_dirent
#define DIR struct cln_listing
#define fsync _commit
#define umask cln_umask
#define read cln_read
#define write cln_write
#define fchmod(file, mode) ((void)(mode))

enum { O_CLOEXEC = 0, O_NONBLOCK = 0, LOCK_EX = 1, LOCK_NB = 2, LOCK_UN = 4 };
enum { PROT_READ, MAP_PRIVATE };
#define MAP_FAILED NULL

struct stat {
    uint64_t st_dev, st_ino, st_nlink;
    mode_t st_mode;
    off_t st_size;
    time_t st_mtime;
};

struct dirent {
    char d_name[3 * FILENAME_MAX];
};

int stat(const char *path, struct stat *status);
int fstat(int file, struct stat *status);
int open(const char *path, int flags, ...);
FILE *fopen(const char *path, const char *mode);
int access(const char *path, int wish);
int mkdir(const char *path, mode_t mode);
int rename(const char *from, const char *to);
int unlink(const char *path);
int utime(const char *path, const struct utimbuf *times);
int mkostemp(char *name, int flags);
mode_t umask(mode_t mask);
ssize_t read(int file, void *bytes, size_t size);
ssize_t write(int file, const void *bytes, size_t size);
int flock(int file, int action);
ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset);
ssize_t readlink(const char *path, char *target, size_t size);
char *realpath(const char *path, char real[PATH_MAX]);
void *mmap(void *at, size_t size, int protection, int flags, int file, off_t offset);
int munmap(void *bytes, size_t size);
DIR *opendir(const char *path);
struct dirent *readdir(DIR *listing);
int closedir(DIR *listing);

/* ---- system.c -------------------------------------------------------------------------------- */

#define getenv cln_getenv
#define signal cln_signal
#define alarm cln_alarm
#define stpcpy cln_stpcpy
#define strndup cln_strndup
#undef pthread_atfork
#define pthread_atfork(before, parent, child) ((void)(child))

enum { _SC_PAGESIZE, _SC_PHYS_PAGES, _SC_NPROCESSORS_ONLN };
enum { SIGALRM = 100, SIGHUP, SIGQUIT, SIGXFSZ, SA_RESTART };
enum { RTLD_LAZY = 0, RTLD_NOW = 0, RTLD_LOCAL = 0, RTLD_NOLOAD = 1 };
#define RTLD_DEFAULT NULL

struct sigaction {
    void (*sa_handler)(int);
    int sa_flags;
};

struct utsname {
    char sysname[16], machine[16];
};

typedef struct {
    char dli_fname[PATH_MAX];
} Dl_info;

char *getenv(const char *name);
int setenv(const char *name, const char *text, int replaces);
long sysconf(int name);
int uname(struct utsname *host);
void (*signal(int number, void (*handler)(int)))(int);
int sigaction(int number, const struct sigaction *action, struct sigaction *earlier);
unsigned alarm(unsigned seconds);
void *dlopen(const char *path, int flags);
void *dlsym(void *library, const char *name);
int dladdr(const void *address, Dl_info *found);
char *stpcpy(char *to, const char *from);
char *strndup(const char *text, size_t most);
char *strsep(char **rest, const char *separators);

#endif

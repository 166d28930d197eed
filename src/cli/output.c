#include "cli/output.h"

#include "base/host.h"
#include "cli/failure.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Functions here that return bool leave the cause of a failure in errno. */

static clinear_status cannot_write(const char *path, clinear_error *error)
{
    return CLI_FAIL(error, "cannot write %.400s: %s", path, strerror(errno));
}

/* ---- Where the bytes go ---------------------------------------------------------------------- */

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool cli_output_would_change(const char *path, const char *input)
{
    struct stat ours, theirs;
    return stat(path, &ours) == 0 && stat(input, &theirs) == 0 && is_same_file(&ours, &theirs) &&
           S_ISREG(ours.st_mode);
}

static bool is_standard_output(const char *path)
{
    struct stat file, output;
    return stat(path, &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
           is_same_file(&file, &output);
}

/* A file with no links is a deleted one, reached through /dev/fd. */
static bool is_written_directly(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 &&
           (!S_ISREG(file.st_mode) || file.st_nlink == 0 || is_standard_output(path));
}

/* Writes the path of `name` as seen from the folder that holds `file`. */
static bool path_beside(const char *file, const char *name, char out[PATH_MAX])
{
    size_t folder = name[0] != '/' ? (size_t)(cln_file_name(file) - file) : 0;
    if (folder + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(out, file, folder);
    memcpy(out + folder, name, strlen(name) + 1);
    return true;
}

/* Unlike realpath, this accepts a link to a file that does not exist yet. */
static bool follow_links(const char *path, char target[PATH_MAX])
{
    enum { MAX_LINKS = 40 };
    if (!path_beside("", path, target))
        return false;
    for (int i = 0; i < MAX_LINKS; i++) {
        char link[PATH_MAX] = "";
        if (readlink(target, link, sizeof link - 1) < 0)
            return errno == EINVAL || (errno == ENOENT && *target);
        if (!path_beside(target, link, target))
            return false;
    }
    errno = ELOOP;
    return false;
}

static bool is_writable(const char *path)
{
    struct stat file;
    char target[PATH_MAX], folder[PATH_MAX];
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        errno = EISDIR;
        return false;
    }
    if (is_written_directly(path))
        return true;
    return follow_links(path, target) && (access(target, W_OK) == 0 || errno == ENOENT) &&
           path_beside(target, ".", folder) && access(folder, W_OK) == 0;
}

clinear_status cli_output_check(const char *path, clinear_error *error)
{
    return is_writable(path) ? CLINEAR_OK : cannot_write(path, error);
}

/* ---- The temporary file ---------------------------------------------------------------------- */

/* Static, for the signal handler. */
static char temporary[PATH_MAX];

static void remove_temporary(void)
{
    int cause = errno;
    unlink(temporary);
    errno = cause;
}

static void remove_and_die(int number)
{
    unlink(temporary);
    signal(number, SIG_DFL);
    raise(number);
}

/* Blocking the signals instead would only hand them to one of the driver's threads. */
static void guard_temporary(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], remove_and_die) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a size limit then fails the write, as a full disk does */
}

/* The permissions that writing to `target` directly would leave it with. */
static mode_t permissions_for(const char *target)
{
    struct stat earlier;
    if (stat(target, &earlier) == 0)
        return earlier.st_mode & 0777;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_temporary(const char *target)
{
    if (!path_beside(target, ".clinear-XXXXXX", temporary))
        return NULL;
    guard_temporary();
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return NULL;
    fchmod(descriptor, permissions_for(target)); /* some file systems have none */
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) {
        close(descriptor);
        remove_temporary();
    }
    return stream;
}

/* ---- Opening and closing --------------------------------------------------------------------- */

clinear_status cli_output_open(const char *path, cli_output *output, clinear_error *error)
{
    *output = (cli_output){.path = path};
    if (is_standard_output(path)) /* opening it again would undo the shell's >> */
        output->stream = fdopen(dup(STDOUT_FILENO), "wb");
    else if (is_written_directly(path))
        output->stream = fopen(path, "wb");
    else if (follow_links(path, output->target))
        output->stream = open_temporary(output->target);
    return output->stream ? CLINEAR_OK : cannot_write(path, error);
}

static bool close_stream(FILE *stream, bool sync)
{
    bool written = !ferror(stream) && fflush(stream) == 0 && (!sync || fsync(fileno(stream)) == 0);
    return fclose(stream) == 0 && written;
}

static clinear_status finish(cli_output *output, bool is_whole, clinear_error *error)
{
    bool renames = output->target[0] != '\0';
    if (close_stream(output->stream, renames) && is_whole &&
        (!renames || rename(temporary, output->target) == 0))
        return CLINEAR_OK;
    if (renames)
        remove_temporary();
    return cannot_write(output->path, error);
}

clinear_status cli_output_close(cli_output *output, clinear_error *error)
{
    return finish(output, true, error);
}

clinear_status cli_output_print(const char *path, void (*print)(const void *data), const void *data,
                                clinear_error *error)
{
    cli_output output;
    CLI_TRY(cli_output_open(path, &output, error));
    fflush(stdout);
    int usual = dup(STDOUT_FILENO);
    if (usual < 0)
        return finish(&output, false, error);
    dup2(fileno(output.stream), STDOUT_FILENO);
    print(data);
    bool is_whole = fflush(stdout) == 0 && !ferror(stdout);
    clearerr(stdout);
    dup2(usual, STDOUT_FILENO);
    close(usual);
    return finish(&output, is_whole, error);
}

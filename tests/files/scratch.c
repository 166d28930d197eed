#include "files/scratch.h"

#include <check.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];

void enter_scratch(void)
{
    const char *scratch = getenv("SCRATCH");
    ck_assert_msg(scratch && chdir(scratch) == 0, "SCRATCH must name a folder, as in make check");
    int number = getpid();
    do
        snprintf(folder, sizeof folder, "files-%d", number++);
    while (mkdir(folder, S_IRWXU) != 0 && errno == EEXIST);
    ck_assert(chdir(folder) == 0);
}

/* It follows no link. */
static void remove_all(const char *path)
{
    if (unlink(path) == 0)
        return;
    DIR *listing = opendir(path);
    ck_assert_msg(listing, "cannot remove %s", path);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char inner[PATH_MAX];
        snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_all(inner);
    }
    closedir(listing);
    ck_assert(rmdir(path) == 0);
}

void leave_scratch(void)
{
    ck_assert(chdir("..") == 0);
    remove_all(folder);
}

FILE *create_file(const char *path)
{
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file, "cannot create %s", path);
    return file;
}

void write_text(const char *path, const char *text)
{
    FILE *file = create_file(path);
    fputs(text, file);
    fclose(file);
}

const char *read_text(const char *path)
{
    static char text[1 << 16];
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot read %s", path);
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    ck_assert_msg(size < sizeof text, "%s is too long for this test", path);
    text[size] = '\0';
    return text;
}

size_t count_files(void)
{
    DIR *listing = opendir(".");
    ck_assert_ptr_nonnull(listing);
    size_t count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2; /* "." and ".." */
}

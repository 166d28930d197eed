#include "files/scratch.h"

#include <check.h>

#include <dirent.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[sizeof "files-XXXXXX"];

void enter_scratch(void)
{
    const char *scratch = getenv("SCRATCH");
    ck_assert_msg(scratch && chdir(scratch) == 0, "SCRATCH must name a folder, as in make check");
    memcpy(folder, "files-XXXXXX", sizeof folder);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *walk)
{
    (void)entry, (void)kind, (void)walk;
    return remove(path);
}

void leave_scratch(void)
{
    enum { OPEN_FOLDERS = 4 };
    ck_assert(chdir("..") == 0);
    ck_assert(nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0);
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

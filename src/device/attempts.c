#include "device/attempts.h"

#include "base/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void name_note(char path[PATH_MAX], const char *folder, uint64_t key, const char *ending)
{
    snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%s", folder, key, ending);
}

bool cln_has_note(const char *folder, uint64_t key)
{
    char note[PATH_MAX], bar[PATH_MAX];
    if (!folder)
        return false;
    name_note(note, folder, key, ""), name_note(bar, folder, key, ".fatal");
    return access(note, F_OK) == 0 || access(bar, F_OK) == 0;
}

/* Each attempt adds a byte to the note. A bar has another name, so that it is seen without a lock.
 */
bool cln_attempt_begin(cln_attempt *attempt, const char *folder, uint64_t key, int pause)
{
    attempt->note = -1;
    if (!folder)
        return true;
    name_note(attempt->path, folder, key, ".fatal");
    if (access(attempt->path, F_OK) == 0)
        return false;
    char bar[PATH_MAX];
    name_note(bar, folder, key, ".fatal");
    name_note(attempt->path, folder, key, "");
    int note = cln_open_locked(attempt->path, false);
    if (note < 0)
        return true;

    struct stat found = {0};
    fstat(note, &found);
    bool barred = found.st_size > 1,
         paused = found.st_size == 1 && pause > 0 && time(NULL) - found.st_mtime < pause;
    if (barred && rename(attempt->path, bar) == 0)
        name_note(attempt->path, folder, key, ".fatal");
    if (!barred && !paused && pwrite(note, "\n", 1, found.st_size) == 1)
        attempt->note = note;
    else
        cln_close_locked(note);
    return !barred && !paused;
}

/* Another process may have opened the note, and get the lock next. */
void cln_attempt_end(cln_attempt *attempt)
{
    if (attempt->note < 0)
        return;
    if (ftruncate(attempt->note, 0) == 0)
        unlink(attempt->path);
    cln_close_locked(attempt->note);
}

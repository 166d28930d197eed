#include "device/attempts.h"

#include "base/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { PATIENCE_FACTOR = 30, LONGEST_PATIENCE = 27000 };

/* What is to happen if the process ends now. An empty file reads as zeros. */
typedef struct {
    uint32_t patience; /* times to pass over the program */
    uint32_t waited;   /* of those, so far */
} note;

static bool write_note(const cln_attempt *attempt, note text)
{
    return pwrite(attempt->note, &text, sizeof text, 0) == sizeof text;
}

clinear_status cln_attempt_begin(cln_attempt *attempt, const char *folder, uint64_t key,
                                 clinear_error *error)
{
    attempt->note = -1;
    if (!folder)
        return CLINEAR_OK;
    snprintf(attempt->path, sizeof attempt->path, "%s/%016" PRIx64, folder, key);
    if ((attempt->note = cln_open_locked(attempt->path, false)) < 0)
        return CLINEAR_OK;

    note found;
    if (pread(attempt->note, &found, sizeof found, 0) != sizeof found ||
        found.patience > LONGEST_PATIENCE)
        found = (note){0};
    if (found.waited < found.patience &&
        write_note(attempt, (note){found.patience, found.waited + 1})) {
        cln_close_locked(attempt->note);
        return CLN_FAIL(error, CLINEAR_BUILD_FAILED,
                        "a process ended while building it. It will be tried again later, or as "
                        "soon as you remove %s",
                        attempt->path);
    }
    uint32_t longer = found.patience ? found.patience * PATIENCE_FACTOR : 1;
    write_note(attempt, (note){longer < LONGEST_PATIENCE ? longer : LONGEST_PATIENCE, 0});
    return CLINEAR_OK;
}

void cln_attempt_end(cln_attempt *attempt)
{
    if (attempt->note < 0)
        return;
    write_note(attempt, (note){0}); /* for anyone who has opened it, and gets the lock next */
    unlink(attempt->path);
    cln_close_locked(attempt->note);
}

#include "device/verdicts.h"

#include "base/store.h"
#include "device/build.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 512 };

static cln_bar file_for(const cln_programs *programs, uint64_t key, const char *ending)
{
    cln_bar file = {""};
    if (programs->verdicts_folder)
        snprintf(file.path, sizeof file.path, "%s/%016" PRIx64 "%s", programs->verdicts_folder, key,
                 ending);
    return file;
}

/* Another release's kernel may have the same name. */
cln_bar cln_bar_for(const cln_programs *programs, const char *title)
{
    uint64_t release = cln_hash(CLN_HASH_START, PACKAGE_VERSION, sizeof PACKAGE_VERSION);
    return file_for(programs, cln_hash(release, title, strlen(title)), CLN_BARRED);
}

void cln_set_bar(const cln_bar *bar, const char *title, const char *reason)
{
    char line[LINE_BYTES];
    snprintf(line, sizeof line, "%s: %s\n", title, reason);
    if (*bar->path)
        cln_replace_file(bar->path, line, strlen(line));
}

static bool warn_if_barred(const cln_programs *programs, const cln_bar *bar)
{
    size_t size;
    char *line = *bar->path ? cln_read_file(bar->path, LINE_BYTES, &size) : NULL;
    if (!line)
        return false;
    cln_log(&programs->device->logger, CLINEAR_LOG_WARNING,
            "passing over %.*s; to try again, remove %s", (int)strcspn(line, "\n"), line,
            bar->path);
    free(line);
    return true;
}

cln_verdict cln_verdict_on(const cln_programs *programs, const cln_source *source)
{
    uint64_t key = cln_program_key(programs, source);
    const cln_bar of_kernel = cln_bar_for(programs, source->title),
                  own = file_for(programs, key, CLN_BARRED);
    if (warn_if_barred(programs, &of_kernel) || warn_if_barred(programs, &own))
        return CLN_WRONG;
    return programs->folder && access(file_for(programs, key, ".right").path, F_OK) == 0
               ? CLN_RIGHT
               : CLN_UNTRIED;
}

void cln_give_verdict(const cln_programs *programs, const cln_source *source, bool is_right)
{
    const cln_bar file =
        file_for(programs, cln_program_key(programs, source), is_right ? ".right" : CLN_BARRED);
    if (is_right && *file.path)
        cln_replace_file(file.path, "", 0);
    if (is_right)
        return;
    cln_set_bar(&file, source->title, CLN_GIVES_WRONG_RESULTS);
    if (!warn_if_barred(programs, &file))
        cln_log(&programs->device->logger, CLINEAR_LOG_WARNING,
                "passing over %s: " CLN_GIVES_WRONG_RESULTS, source->title);
}

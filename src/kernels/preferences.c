#include "kernels/preferences.h"

#include "base/store.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void cln_preferences_init(cln_preferences *preferences)
{
    *preferences = (cln_preferences){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void cln_preferences_free(cln_preferences *preferences)
{
    cln_tuning_free(&preferences->tuning);
    pthread_mutex_destroy(&preferences->lock);
    free(preferences->path);
}

/* No file is an empty one. */
static clinear_status read_tuning(const char *path, cln_tuning *tuning, clinear_error *error)
{
    *tuning = (cln_tuning){0};
    size_t size;
    char *text = cln_read_file(path, CLN_TUNING_MAX_BYTES, &size);
    if (!text)
        return errno == ENOENT || errno == ENOTDIR
                   ? CLINEAR_OK
                   : CLN_FAIL(error, CLINEAR_FILE_ERROR, "%s", strerror(errno));
    clinear_status status = cln_tuning_parse(text, size, tuning, error);
    free(text);
    return status;
}

void cln_preferences_load(cln_preferences *preferences, const cln_logger *logger)
{
    clinear_error cause;
    if (preferences->path &&
        read_tuning(preferences->path, &preferences->tuning, &cause) != CLINEAR_OK)
        cln_log(logger, CLINEAR_LOG_WARNING, "ignoring %s: %s", preferences->path, cause.message);
    for (size_t i = 0; i < preferences->tuning.count; i++)
        if (cln_tuned_check(&preferences->tuning.entries[i], &cause) != CLINEAR_OK)
            cln_log(logger, CLINEAR_LOG_WARNING, "ignoring a line of %s: %s", preferences->path,
                    cause.message);
}

const char *cln_preferences_find(cln_preferences *preferences, const cln_job *job,
                                 const cln_profile *profile, char kernel[CLN_KERNEL_NAME_SIZE])
{
    pthread_mutex_lock(&preferences->lock);
    const char *found = cln_tuning_find(&preferences->tuning, job, profile);
    if (found)
        snprintf(kernel, CLN_KERNEL_NAME_SIZE, "%s", found);
    pthread_mutex_unlock(&preferences->lock);
    return found ? kernel : NULL;
}

static clinear_status cannot_write(const char *path, clinear_error *error)
{
    return CLN_FAIL(error, CLINEAR_FILE_ERROR, "cannot write %s: %s; set CLINEAR_CACHE_DIR", path,
                    strerror(errno));
}

static clinear_status write_tuning(const char *path, const cln_tuning *tuning,
                                   const clinear_device_info *device, clinear_error *error)
{
    char *text = cln_tuning_print(tuning, device);
    if (!text)
        return CLN_NO_MEMORY(error);
    clinear_status status = CLINEAR_OK;
    if (strlen(text) > CLN_TUNING_MAX_BYTES)
        status = CLN_FAIL(error, CLINEAR_FILE_ERROR, "%s is full: remove it, or some lines", path);
    else if (!cln_replace_file(path, text, strlen(text)))
        status = cannot_write(path, error);
    free(text);
    return status;
}

static clinear_status keep(cln_preferences *preferences, const clinear_device_info *device,
                           const cln_job *job, const char *kernel, clinear_error *error)
{
    cln_tuning tuning;
    clinear_error cause;
    clinear_status status = read_tuning(preferences->path, &tuning, &cause);
    if (status != CLINEAR_OK)
        return CLN_FAIL(error, status, "cannot add to %s: %s; mend or remove it", preferences->path,
                        cause.message);
    cln_tuning_free(&preferences->tuning);
    preferences->tuning = tuning;
    CLN_TRY(cln_tuning_set(&preferences->tuning, job, kernel, error));
    return write_tuning(preferences->path, &preferences->tuning, device, error);
}

clinear_status cln_preferences_keep(cln_preferences *preferences, const clinear_device_info *device,
                                    const cln_job *job, const char *kernel, clinear_error *error)
{
    if (!preferences->path)
        return CLN_INVALID(error, "this context has no tuning file: it has CLINEAR_NO_TUNING, or "
                                  "neither CLINEAR_CACHE_DIR nor HOME is set");

    /* The file itself is replaced, so writers take turns on another. */
    char lock_path[PATH_MAX];
    snprintf(lock_path, sizeof lock_path, "%s.lock", preferences->path);
    int lock = cln_open_locked(lock_path, true);
    if (lock < 0)
        return cannot_write(lock_path, error);
    pthread_mutex_lock(&preferences->lock);
    clinear_status status = keep(preferences, device, job, kernel, error);
    pthread_mutex_unlock(&preferences->lock);
    cln_close_locked(lock);
    return status;
}

/* A device's tuning file, as a context holds it. Thread-safe. */
#ifndef CLN_PREFERENCES_H
#define CLN_PREFERENCES_H

#include "base/log.h"
#include "kernels/tuning.h"

#include <pthread.h>

typedef struct cln_preferences {
    char *path; /* owned; NULL for no file */
    pthread_mutex_t lock;
    cln_tuning tuning;
} cln_preferences;

void cln_preferences_init(cln_preferences *preferences);
void cln_preferences_free(cln_preferences *preferences);

/* Reads the file, if there is one. What cannot be understood is logged and ignored. */
void cln_preferences_load(cln_preferences *preferences, const cln_logger *logger);

/* Returns `kernel`, filled in, or NULL if the job has none. */
const char *cln_preferences_find(cln_preferences *preferences, const cln_job *job,
                                 const cln_profile *profile, char kernel[CLN_KERNEL_NAME_SIZE]);

/* Adds to the file as it is now. One that cannot be understood is left alone, and that fails. */
clinear_status cln_preferences_keep(cln_preferences *preferences, const clinear_device_info *device,
                                    const cln_job *job, const char *kernel, clinear_error *error);

#endif

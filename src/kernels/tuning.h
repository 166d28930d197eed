/* The text of a tuning file, and looking a job up in it. docs/tuning.md describes the format. */
#ifndef CLN_TUNING_H
#define CLN_TUNING_H

#include "kernels/kernel.h"

enum { CLN_TUNING_MAX_BYTES = 1 << 20 };

/* Names stay text, so that a line from another release is passed over and kept. */
typedef struct cln_tuned {
    char type[16], form[16], numerics[16];
    uint64_t m, n, k;
    char kernel[CLN_KERNEL_NAME_SIZE];
} cln_tuned;

typedef struct cln_tuning {
    cln_tuned *entries;
    size_t count, capacity;
} cln_tuning;

/* "summed" or "unfolded" for such a product, which has lines of its own; else empty. */
const char *cln_form_of(const cln_job *job);

/* `text` has a NUL after its `size` bytes, and is cut up. On failure `tuning` is empty. */
clinear_status cln_tuning_parse(char *text, size_t size, cln_tuning *tuning, clinear_error *error);

/* Text to be freed, or NULL without memory. */
char *cln_tuning_print(const cln_tuning *tuning, const clinear_device_info *device);

/* Fails, and says why, for a line that no job will ever use. */
clinear_status cln_tuned_check(const cln_tuned *entry, clinear_error *error);

/* The name of the job's kernel, or of a similar job's; or NULL. */
const char *cln_tuning_find(const cln_tuning *tuning, const cln_job *job,
                            const cln_profile *profile);

clinear_status cln_tuning_set(cln_tuning *tuning, const cln_job *job, const char *kernel,
                              clinear_error *error);
void cln_tuning_free(cln_tuning *tuning);

#endif

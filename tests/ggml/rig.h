/* The plug-in, linked in beside ggml's CPU backend and the driver double. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "kernels/primitives.h"
#include "support/suite.h"

#include <ggml-backend.h>

/* Its tests begin with none of the plug-in's settings but $CLINEAR_DEVICE and $CLINEAR_NUMERICS,
 * and no plug-in. The second is fast unless it is set, since tolerances can then be tight. */
TCase *rig_case(Suite *suite, const char *name);
TCase *rig_case_with_files(Suite *suite, const char *name); /* in a scratch folder */

/* NULL if the plug-in declines. A process gets one answer, so tests must fork. */
ggml_backend_reg_t rig_try_load(void);

/* Gives ggml the plug-in, on $CLINEAR_DEVICE or else device 0, and returns its first device. */
ggml_backend_dev_t rig_load(void);

/* As its only one. Where the device has no branch, the portable definition passes for one. */
void rig_give_primitive(ggml_backend_dev_t device, cln_primitive primitive);

/* All that has been logged, and its last lines. */
extern char rig_log[];
void rig_keep_log(enum ggml_log_level level, const char *text, void *data);
const char *rig_last_words(void);
void rig_clear_log(void);

/* The plug-in's own errors and warnings. */
enum { RIG_LINE_BYTES = 1000 };
extern size_t rig_complaints;
extern char rig_complaint[RIG_LINE_BYTES]; /* the last */

extern size_t rig_detours; /* nodes that were compiled to run on the CPU */

#define ASSERT_LOGGED(words)                                                                       \
    ck_assert_msg(strstr(rig_log, words), "\"%s\" is not in: %s", words, rig_last_words())
#define ASSERT_NO_COMPLAINT()                                                                      \
    ck_assert_msg(rig_complaints + rig_detours == 0, "%zu detours; %s", rig_detours, rig_complaint)

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* The distance of two vectors, as a share of the second's length. */
double rig_distance(const float *got, const float *wanted, size_t count);

#endif

/* One small layer, applied through the public interface, and a log to look at afterwards. */
#ifndef TESTS_LAYER_H
#define TESTS_LAYER_H

#include "support/product.h"

/* Three blocks a row and an odd number of rows: borrowed, the weights end inside a word. */
enum { LAYER_N = 5, LAYER_K = 96 };

/* Loads, applies and frees. Aborts on a result that is wrong, so that it may run in any thread. */
clinear_status apply_layer(clinear_context *on, const char *kernel, clinear_error *error);

/* The same in a context of its own. */
clinear_status open_and_apply_layer(const clinear_options *options, const char *kernel,
                                    clinear_error *error);

/* A clinear_log_fn that adds warnings to `warnings`. */
void keep_warnings(void *data, clinear_log_level level, const char *line);
extern char warnings[8192];

#endif

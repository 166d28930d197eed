/* Sizes below, at and above each edge of a kernel's tile. */
#ifndef TESTS_EDGES_H
#define TESTS_EDGES_H

#include "support/product.h"

/* Checks `base` with this kernel at those sizes. False if the kernel cannot do it on this device.
 */
bool check_edges(product base, const char *kernel);

/* The same with a strategy at its default parameters, which are the same on every device. */
bool check_strategy_edges(product base, size_t strategy);

/* Rounded for a kernel that rounds; fast for any other, and for NULL. */
clinear_numerics usual_numerics(const char *kernel);

/* Those that round take only some types. */
bool takes_type(const char *kernel, clinear_type type);

size_t strategy_count(void);

#endif

/* How fast the device can read and how fast it can multiply, whatever the kernel. */
#ifndef CLI_LIMITS_H
#define CLI_LIMITS_H

#include "cli/measure/matrix.h"

typedef struct cli_limits {
    clinear_context *context;
    cl_program program;
    cl_mem sink;
    size_t compute_units; /* that fill the device */
    double multiply_adds_per_us;
} cli_limits;

/* Measures the arithmetic. Close the limits even if this fails. */
clinear_status cli_limits_open(cli_limits *limits, clinear_context *context, clinear_error *error);
void cli_limits_close(cli_limits *limits);

/* The time that the best plain kernel takes to read one of the matrices, taking turns through them.
 */
clinear_status cli_limits_time_reading(const cli_limits *limits, const cli_matrices *matrices,
                                       double *microseconds, clinear_error *error);

/* The floor for a product with m rows. */
double cli_limit(const cli_limits *limits, const cli_matrices *matrices, double reading_us,
                 uint64_t m);

#endif

/* What a product should give, worked out on the CPU, and how far a result is from it. */
#ifndef CLI_ANSWER_H
#define CLI_ANSWER_H

#include "cli/measure/matrix.h"

/* The most error on random data that is not a fault, as a share of sum|x*w|. */
double cli_tolerance(clinear_numerics numerics, uint64_t k);

/* The error of a result that has outputs missing, or wrong bits where they must be exact. */
#define CLI_WHOLLY_WRONG 1.0

typedef struct cli_sample {
    uint64_t index; /* in y */
    double sum, magnitude;
    float in_order;
} cli_sample;

/* A small product's samples are all its outputs. A large one's are spread over rows and columns. */
typedef struct cli_answer {
    cli_sample *samples;
    size_t count;
    uint64_t outputs;
} cli_answer;

/* Free `samples` even if this fails. */
clinear_status cli_answer_compute(const cli_matrices *shape, const uint8_t *w, const float *x,
                                  uint64_t m, cli_answer *answer, clinear_error *error);

/* The worst of |y - sum| / sum|x*w| over the samples. */
double cli_answer_error(const cli_answer *answer, const float *y, clinear_numerics numerics);

#endif

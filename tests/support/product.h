/* Runs one product on the device, and holds every output against an oracle in f64. The oracle takes
 * decoded weights from the CPU twins, which test_decode holds against the gguf package. */
#ifndef TESTS_PRODUCT_H
#define TESTS_PRODUCT_H

#include "support/array.h"

typedef struct product {
    size_t m, n, k, batch;
    layout x, w, y, bias, residual;
    bool has_bias, has_residual, has_expression;
    bool has_gate;     /* laid out as w is, and cut elsewhere */
    bool picks_rows;   /* in a random order, and some are skipped */
    float alpha, beta; /* an alpha of 0 stands for none */
    clinear_activation activation;
    uint32_t expert_count;
    clinear_numerics numerics;
    const char *kernel;
    uint64_t seed;
} product;

typedef struct outcome {
    bool supported;
    size_t launches;
    char kernel[128];
} outcome;

/* Fails the test on a wrong result, and on any refusal but CLINEAR_UNSUPPORTED. */
outcome try_product(const product *wanted);

/* The same, but it must be supported. */
outcome check_product(const product *wanted);

/* Whether `got` is within `tolerance` of `wanted`. NaN is not. */
bool is_close(double got, double wanted, double tolerance);

#endif

#include "cli/measure/answer.h"

#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>

enum { ALL_UP_TO = 1 << 27, SAMPLED_WEIGHTS = 1 << 22, SAMPLED_ROWS = 4 };

/* The bound on rounded numerics would pass a sum that lacks terms, since errors of rounding cancel
 * as k grows. This is about twenty standard deviations of those of 8-bit activations. */
double cli_tolerance(clinear_numerics numerics, uint64_t k)
{
    return numerics == CLINEAR_ROUNDED ? 1e-5 + 0.1 / sqrt((double)k) : 1e-5;
}

static clinear_status take_sample(const float *w, const float *x, uint64_t k, cli_sample *sample,
                                  clinear_error *error)
{
    double sum = 0, magnitude = 0;
    for (uint64_t l = 0; l < k; l++) {
        sum += (double)w[l] * x[l];
        magnitude += fabs((double)w[l] * x[l]);
    }
    sample->sum = sum;
    sample->magnitude = magnitude;
    return clinear_reference(CLINEAR_F32, w, 1, k, x, 1, &sample->in_order, error);
}

/* The i-th of `count` places from 0 to end - 1, both included. */
static uint64_t spread(uint64_t i, uint64_t count, uint64_t end)
{
    return count > 1 ? i * (end - 1) / (count - 1) : end - 1;
}

clinear_status cli_answer_compute(const cli_matrices *shape, const uint8_t *w, const float *x,
                                  uint64_t m, cli_answer *answer, clinear_error *error)
{
    uint64_t n = shape->n, k = shape->k;
    bool all = cln_mul(m * n, k) <= ALL_UP_TO && n * k <= SAMPLED_WEIGHTS;
    uint64_t rows = all ? m : cln_min(m, SAMPLED_ROWS),
             columns = cln_min(n, cln_div_up(SAMPLED_WEIGHTS, k));
    *answer = (cli_answer){.samples = calloc(cln_size(rows * columns), sizeof *answer->samples),
                           .outputs = m * n};
    float *decoded = malloc(cln_size(k * sizeof *decoded));
    clinear_status status = answer->samples && decoded ? CLINEAR_OK : CLI_NO_MEMORY(error);

    for (uint64_t column = 0; column < columns && status == CLINEAR_OK; column++) {
        uint64_t j = spread(column, columns, n);
        status = clinear_decode(shape->type->type, w + j * cli_row_bytes(shape), k, decoded, error);
        for (uint64_t row = 0; row < rows && status == CLINEAR_OK; row++) {
            uint64_t i = (spread(row, rows, m) + column) % cln_max(m, 1);
            cli_sample *sample = &answer->samples[answer->count++];
            sample->index = i * n + j;
            status = take_sample(decoded, x + i * k, k, sample, error);
        }
    }
    free(decoded);
    return status;
}

double cli_answer_error(const cli_answer *answer, const float *y, clinear_numerics numerics)
{
    for (uint64_t i = 0; i < answer->outputs; i++)
        if (!isfinite(y[i]))
            return CLI_WHOLLY_WRONG;
    double worst = 0;
    for (const cli_sample *sample = answer->samples; sample < answer->samples + answer->count;
         sample++) {
        double distance = fabs(y[sample->index] - sample->sum);
        if (!(distance <= sample->magnitude) ||
            (numerics == CLINEAR_EXACT && y[sample->index] != sample->in_order))
            return CLI_WHOLLY_WRONG;
        if (distance > worst * sample->magnitude)
            worst = distance / sample->magnitude;
    }
    return worst;
}

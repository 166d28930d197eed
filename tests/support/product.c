#include "support/product.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_BATCH = 16 };

#define EXPRESSION "value * 0.5f + (float)(row % 5) - (float)(column % 3)"

typedef struct {
    const product *is;
    size_t batch;
    array x, w, y, bias, residual, gate;
    cl_uint (*picks)[2]; /* for each row of each product, rows of x and y */
    float *y_before;
    cl_uint experts[MAX_BATCH];
} operands;

bool is_close(double got, double wanted, double tolerance)
{
    return fabs(got - wanted) <= tolerance;
}

static double activate(clinear_activation activation, double value)
{
    switch (activation) {
    case CLINEAR_RELU:
        return fmax(value, 0);
    case CLINEAR_GELU:
        return value * erfc(-value / sqrt(2)) / 2;
    case CLINEAR_GELU_TANH:
        return value * (1 + tanh(sqrt(2 / M_PI) * (value + 0.044715 * pow(value, 3)))) / 2;
    case CLINEAR_SILU:
        return value / (1 + exp(-value));
    default:
        return value;
    }
}

/* Exact numerics round after every step, and the others are held to a bound on f64. */
typedef struct {
    double value, magnitude;
    bool exact;
} tally;

static double rounded(const tally *sum, double value)
{
    return sum->exact ? (float)value : value;
}

static void add(tally *sum, double term)
{
    sum->value = rounded(sum, sum->value + rounded(sum, term));
    sum->magnitude += fabs(term);
}

/* x and y have the same rows with and without picking, but then as one matrix. */
static float *row_of(const operands *all, const array *of, size_t row)
{
    return all->is->picks_rows ? array_row(of, 0, row)
                               : array_row(of, row / all->is->m, row % all->is->m);
}

/* Seven standard deviations of what 8-bit activations cost. The promised bound is far wider, and
 * would pass a sum that lacks terms. */
static double rounding_noise(const float *w, const float *x, size_t k)
{
    double squares = 0, largest = 0;
    for (size_t l = 0; l < k; l++)
        squares += (double)w[l] * w[l], largest = fmax(largest, fabsf(x[l]));
    return 7 * sqrt(squares / 12) * largest / 127;
}

static tally scaled_sum(const operands *all, const array *weights, size_t row, size_t j)
{
    const product *is = all->is;
    size_t item = row / is->m;
    const float *x = row_of(all, &all->x, all->picks[row][0]);
    const float *w = array_row(weights, is->expert_count ? all->experts[item] : item, j);
    tally sum = {.exact = is->numerics == CLINEAR_EXACT};
    for (size_t l = 0; l < is->k; l++)
        add(&sum, (double)w[l] * x[l]);
    if (is->numerics == CLINEAR_F64_SUMS)
        sum.magnitude = fabs(sum.value) / 100 + sum.magnitude * 1e-9;
    if (is->numerics == CLINEAR_ROUNDED)
        sum.magnitude += rounding_noise(w, x, is->k) / 1e-5;
    if (is->alpha != 0) {
        sum.value = rounded(&sum, sum.value * is->alpha);
        sum.magnitude *= fabsf(is->alpha);
    }
    return sum;
}

/* `row` counts through the batch. */
static tally expected(const operands *all, size_t row, size_t j)
{
    const product *is = all->is;
    size_t item = row / is->m, y_row = all->picks[row][1], i = is->picks_rows ? y_row : row % is->m;
    tally sum = scaled_sum(all, &all->w, row, j);
    if (is->beta != 0)
        add(&sum, (double)is->beta * all->y_before[y_row * is->n + j]);
    if (is->has_bias)
        add(&sum, array_row(&all->bias, item, 0)[j]);
    if (is->has_gate) {
        tally gate = scaled_sum(all, &all->gate, row, j);
        double factor = activate(is->activation, gate.value);
        sum.magnitude = sum.magnitude * fabs(factor) + 2 * gate.magnitude * fabs(sum.value);
        sum.value = rounded(&sum, sum.value * factor);
    } else {
        sum.value = activate(is->activation, sum.value);
    }
    if (is->has_residual)
        add(&sum, row_of(all, &all->residual, y_row)[j]);
    if (is->has_expression) {
        sum.value *= 0.5;
        add(&sum, (double)(i % 5));
        add(&sum, -(double)(j % 3));
    }
    return sum;
}

static double tolerance_of(const product *is, const tally *sum)
{
    double storing = is->y.type == CLINEAR_F16    ? fabs(sum->value) * 0x1p-11 + 0x1p-25
                     : is->y.type == CLINEAR_BF16 ? fabs(sum->value) * 0x1p-8
                                                  : 0;
    return storing + (sum->exact ? 0 : 1e-5 * sum->magnitude);
}

static void compare(const operands *all, const char *kernel)
{
    const product *is = all->is;
    for (size_t at = 0; at < all->batch * is->m * is->n; at++) {
        size_t row = at / is->n, item = row / is->m, i = row % is->m, j = at % is->n;
        size_t output = all->picks[row][1] * is->n + j;
        float got = all->y.values[output];
        bool skipped = (is->expert_count && all->experts[item] >= is->expert_count) ||
                       all->picks[row][0] == all->batch * is->m;
        tally sum = skipped ? (tally){all->y_before[output], 0, true} : expected(all, row, j);
        if (!is_close(got, sum.value, tolerance_of(is, &sum)) &&
            !(skipped && isnan(got) && isnan(sum.value)))
            ck_abort_msg(
                "%s %zux%zux%zu, numerics %d, seed %llu, %s: y[%zu][%zu][%zu] is %.9g, not %.9g",
                clinear_type_get(is->w.type)->name, is->m, is->n, is->k, (int)is->numerics,
                (unsigned long long)is->seed, kernel, item, i, j, got, sum.value);
    }
}

/* The rows of y are shuffled. Those of x repeat, and may be one past the last. */
static void pick_rows(operands *all, random_state *random)
{
    size_t rows = all->batch * all->is->m;
    all->picks = calloc(rows + 1, sizeof *all->picks);
    for (size_t row = 0; row < rows; row++) {
        size_t other = all->is->picks_rows ? random_below(random, row + 1) : row;
        all->picks[row][0] = (cl_uint)(all->is->picks_rows ? random_below(random, rows + 1) : row);
        all->picks[row][1] = all->picks[other][1];
        all->picks[other][1] = (cl_uint)row;
    }
}

static void make_operands(operands *all, const product *is)
{
    random_state random = {is->seed};
    size_t batch = is->batch ? is->batch : 1, y_bytes = batch * is->m * is->n * sizeof(float);
    ck_assert_uint_le(batch, MAX_BATCH);
    *all = (operands){.is = is, .batch = batch};
    size_t stack = is->picks_rows ? 1 : batch, rows = is->m * batch / stack;
    array_make(&all->x, &is->x, stack, rows, is->k, false, &random);
    array_make(&all->w, &is->w, is->expert_count ? is->expert_count : batch, is->n, is->k, false,
               &random);
    array_make(&all->y, &is->y, stack, rows, is->n, is->beta == 0, &random);
    if (is->has_bias)
        array_make(&all->bias, &is->bias, batch, 1, is->n, false, &random);
    if (is->has_residual)
        array_make(&all->residual, &is->residual, stack, rows, is->n, false, &random);
    if (is->has_gate)
        array_make(&all->gate, &is->w, all->w.count, is->n, is->k, false, &random);
    pick_rows(all, &random);
    all->y_before = memcpy(malloc(y_bytes + 1), all->y.values, y_bytes);
    for (size_t item = 0; item < batch; item++)
        all->experts[item] = (cl_uint)random_below(&random, is->expert_count + 1);
}

static clinear_plan_desc describe(const operands *all)
{
    const product *is = all->is;
    size_t picked = is->picks_rows ? all->batch * is->m : 0;
    return (clinear_plan_desc){
        .size = sizeof(clinear_plan_desc),
        .m = is->m,
        .n = is->n,
        .k = is->k,
        .batch = is->batch,
        .x = all->x.operand,
        .w = all->w.operand,
        .y = all->y.operand,
        .alpha = is->alpha != 0 ? &is->alpha : NULL,
        .beta = is->beta,
        .activation = is->activation,
        .bias = all->bias.operand,
        .residual = all->residual.operand,
        .expression = is->has_expression ? EXPRESSION : NULL,
        .experts = is->expert_count ? new_buffer(all->experts, sizeof all->experts) : NULL,
        .expert_count = is->expert_count,
        .numerics = is->numerics,
        .kernel = is->kernel,
        .gate = all->gate.operand,
        .rows = picked ? new_buffer(all->picks, picked * sizeof *all->picks) : NULL,
        .x_rows = picked,
        .y_rows = picked,
    };
}

static outcome run(const product *wanted, bool must_be_supported)
{
    operands all;
    make_operands(&all, wanted);
    clinear_plan_desc desc = describe(&all);
    clinear_plan *plan;
    clinear_error refusal;
    clinear_status status = clinear_plan_create(context, &desc, &plan, &refusal);
    outcome result = {.supported = status == CLINEAR_OK};
    if (!result.supported && (must_be_supported || status != CLINEAR_UNSUPPORTED))
        ck_abort_msg("seed %llu: %s", (unsigned long long)wanted->seed, refusal.message);
    if (result.supported) {
        result.launches = clinear_plan_launches(plan);
        snprintf(result.kernel, sizeof result.kernel, "%s", clinear_plan_kernel(plan));
        /* Unless it adds to y, a second run must replace the first. */
        for (int runs = wanted->beta == 0 && result.launches > 1 ? 2 : 1; runs > 0; runs--)
            ASSERT_OK(clinear_plan_enqueue(plan, NULL, 0, NULL, NULL, &error));
        array_read(&all.y);
        compare(&all, result.kernel);
    }

    clinear_plan_free(plan);
    if (desc.experts)
        clReleaseMemObject(desc.experts);
    if (desc.rows)
        clReleaseMemObject(desc.rows);
    array *arrays[] = {&all.x, &all.w, &all.y, &all.bias, &all.residual, &all.gate};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        array_free(arrays[i]);
    free(all.y_before);
    free(all.picks);
    return result;
}

outcome try_product(const product *wanted)
{
    return run(wanted, false);
}

outcome check_product(const product *wanted)
{
    return run(wanted, true);
}

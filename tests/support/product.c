#include "support/product.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_BATCH = 16 };

#define EXPRESSION "value * 0.5f + (float)(row % 5) - (float)(column % 3)"

typedef struct {
    const product *is;
    size_t batch;
    array x, w, y, bias, residual;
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

static tally expected(const operands *all, size_t item, size_t i, size_t j)
{
    const product *is = all->is;
    const float *x = array_row(&all->x, item, i);
    const float *w = array_row(&all->w, is->expert_count ? all->experts[item] : item, j);
    tally sum = {.exact = is->numerics == CLINEAR_EXACT};
    for (size_t l = 0; l < is->k; l++)
        add(&sum, (double)w[l] * x[l]);
    if (is->numerics == CLINEAR_F64_SUMS)
        sum.magnitude = fabs(sum.value) / 100 + sum.magnitude * 1e-9;
    if (is->alpha != 0) {
        sum.value = rounded(&sum, sum.value * is->alpha);
        sum.magnitude *= fabsf(is->alpha);
    }
    if (is->beta != 0)
        add(&sum, (double)is->beta * all->y_before[(item * is->m + i) * is->n + j]);
    if (is->has_bias)
        add(&sum, array_row(&all->bias, item, 0)[j]);
    sum.value = activate(is->activation, sum.value);
    if (is->has_residual)
        add(&sum, array_row(&all->residual, item, i)[j]);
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
        size_t item = at / is->n / is->m, i = at / is->n % is->m, j = at % is->n;
        float got = all->y.values[at];
        bool skipped = is->expert_count && all->experts[item] >= is->expert_count;
        tally sum = skipped ? (tally){all->y_before[at], 0, true} : expected(all, item, i, j);
        if (!is_close(got, sum.value, tolerance_of(is, &sum)) &&
            !(skipped && isnan(got) && isnan(sum.value)))
            ck_abort_msg(
                "%s %zux%zux%zu, numerics %d, seed %llu, %s: y[%zu][%zu][%zu] is %.9g, not %.9g",
                clinear_type_get(is->w.type)->name, is->m, is->n, is->k, (int)is->numerics,
                (unsigned long long)is->seed, kernel, item, i, j, got, sum.value);
    }
}

static void make_operands(operands *all, const product *is)
{
    random_state random = {is->seed};
    size_t batch = is->batch ? is->batch : 1, y_bytes = batch * is->m * is->n * sizeof(float);
    ck_assert_uint_le(batch, MAX_BATCH);
    *all = (operands){.is = is, .batch = batch};
    array_make(&all->x, &is->x, batch, is->m, is->k, false, &random);
    array_make(&all->w, &is->w, is->expert_count ? is->expert_count : batch, is->n, is->k, false,
               &random);
    array_make(&all->y, &is->y, batch, is->m, is->n, is->beta == 0, &random);
    if (is->has_bias)
        array_make(&all->bias, &is->bias, batch, 1, is->n, false, &random);
    if (is->has_residual)
        array_make(&all->residual, &is->residual, batch, is->m, is->n, false, &random);
    all->y_before = memcpy(malloc(y_bytes + 1), all->y.values, y_bytes);
    for (size_t item = 0; item < batch; item++)
        all->experts[item] = (cl_uint)random_below(&random, is->expert_count + 1);
}

static clinear_plan_desc describe(const operands *all)
{
    const product *is = all->is;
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
    array *arrays[] = {&all.x, &all.w, &all.y, &all.bias, &all.residual};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        array_free(arrays[i]);
    free(all.y_before);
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

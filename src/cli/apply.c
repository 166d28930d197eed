/* clinear apply */
#include "base/sizes.h"
#include "cli/cli.h"
#include "cli/layer.h"
#include "cli/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Starts as all zeros, and may be released at any stage. */
typedef struct job {
    const cli_arguments *arguments;
    cli_layer layer;
    npy_array x, bias, y;
    uint64_t m;
    clinear_context *context;
} job;

/* ---- Inputs ---------------------------------------------------------------------------------- */

static clinear_status load_x(job *job, clinear_error *error)
{
    const char *path = job->arguments->input;
    const npy_shape *shape = &job->x.shape;
    CLI_TRY(npy_load(path, &job->x, error));
    job->m = shape->dimensions == 2 ? shape->sides[0] : 1;
    uint64_t width = shape->sides[shape->dimensions - 1];
    bool transposed = shape->dimensions == 2 && job->m == job->layer.k;
    if (width != job->layer.k)
        return CLI_FAIL(error, "%.400s: x is %" PRIu64 " wide, but the weights take %" PRIu64 "%s",
                        path, width, job->layer.k, transposed ? "; is x transposed?" : "");
    return CLINEAR_OK;
}

static clinear_status load_bias(job *job, clinear_error *error)
{
    const char *path = job->arguments->bias;
    const npy_shape *shape = &job->bias.shape;
    CLI_TRY(npy_load(path, &job->bias, error));
    if (npy_count(shape) != job->layer.n || shape->sides[shape->dimensions - 1] != job->layer.n)
        return CLI_FAIL(error, "%.400s: the bias is %.200s, but the weights need [%" PRIu64 "]",
                        path, cli_shape_text(shape->sides, shape->dimensions).text, job->layer.n);
    return CLINEAR_OK;
}

static clinear_status allocate_y(job *job, clinear_error *error)
{
    npy_shape *shape = &job->y.shape;
    if (job->layer.stacked)
        shape->sides[shape->dimensions++] = job->layer.count;
    if (job->x.shape.dimensions == 2)
        shape->sides[shape->dimensions++] = job->m;
    shape->sides[shape->dimensions++] = job->layer.n;

    uint64_t count = npy_count(shape);
    if (count < PTRDIFF_MAX / sizeof(float))
        job->y.values = calloc((size_t)count + 1, sizeof(float));
    if (!job->y.values)
        return CLI_FAIL(error, "a result of %.200s does not fit in memory; give x fewer rows",
                        cli_shape_text(shape->sides, shape->dimensions).text);
    return CLINEAR_OK;
}

/* ---- The product ----------------------------------------------------------------------------- */

/* Rows between two updates of the progress line: enough to keep the matmul kernels efficient. */
static uint64_t rows_at_once(const cli_layer *layer)
{
    enum { ROW_MULTIPLE = 256 };
    const uint64_t products = UINT64_C(1) << 33;
    return cln_round_up(products / cln_max(cln_mul(layer->n, layer->k), 1) + 1, ROW_MULTIPLE);
}

static clinear_status apply_rows(const job *job, const clinear_weights *weights, uint64_t matrix,
                                 clinear_error *error)
{
    const cli_arguments *arguments = job->arguments;
    const cli_layer *layer = &job->layer;
    clinear_apply_options options = {
        .size = sizeof options,
        .bias = job->bias.values,
        .kernel = arguments->kernel_count ? arguments->kernels[arguments->kernel_count - 1] : NULL,
        .activation = arguments->activation,
        .numerics = arguments->numerics,
    };
    uint64_t at_once = rows_at_once(layer);
    for (uint64_t row = 0; row < job->m; row += at_once) {
        uint64_t y_row = matrix * job->m + row;
        cli_progress(y_row, layer->count * job->m, "computing %s", arguments->output);
        CLI_TRY(clinear_apply(weights, job->x.values + row * layer->k,
                              cln_min(at_once, job->m - row), job->y.values + y_row * layer->n,
                              &options, error));
    }
    return CLINEAR_OK;
}

static clinear_status apply_matrix(const job *job, uint64_t matrix, clinear_error *error)
{
    const cli_layer *layer = &job->layer;
    clinear_weights *weights;
    CLI_TRY(clinear_weights_load(job->context, layer->type,
                                 layer->data + matrix * layer->matrix_bytes, layer->n, layer->k,
                                 CLINEAR_BORROW, &weights, error));
    clinear_status status = apply_rows(job, weights, matrix, error);
    clinear_weights_free(weights);
    return status;
}

static clinear_status compute(job *job, clinear_error *error)
{
    CLI_TRY(cli_open_context(job->arguments, &job->context, error));
    /* An empty result may have any number of rows or matrices, which are not worth walking. */
    uint64_t matrices = npy_count(&job->y.shape) ? job->layer.count : 0;
    for (uint64_t matrix = 0; matrix < matrices; matrix++)
        CLI_TRY(apply_matrix(job, matrix, error));
    cli_progress_clear();
    return CLINEAR_OK;
}

/* ---- The command ----------------------------------------------------------------------------- */

/* The other parts of a split model are NAME-0000I-of-0000N.gguf. */
static bool would_change_weights(const char *output, const char *model)
{
    enum { SUFFIX_BYTES = sizeof "-00001-of-00002.gguf" - 1 };
    int stem = (int)strlen(model) - SUFFIX_BYTES;
    char count[6] = "0", part[PATH_MAX];
    if (stem >= 0)
        sscanf(model + stem, "-%*5[0-9]-of-%5[0-9]", count);
    for (long i = strtol(count, NULL, 10); i > 0; i--) {
        snprintf(part, sizeof part, "%.*s-%05ld-of-%s.gguf", stem, model, i, count);
        if (cli_output_would_change(output, part))
            return true;
    }
    return cli_output_would_change(output, model);
}

static clinear_status save_y(const job *job, clinear_error *error)
{
    cli_output output;
    CLI_TRY(cli_output_open(job->arguments->output, &output, error));
    npy_write(output.stream, &job->y);
    return cli_output_close(&output, error);
}

/* Every file is checked before the device is opened, which may take seconds. */
static clinear_status perform(job *job, clinear_error *error)
{
    const cli_arguments *arguments = job->arguments;
    CLI_TRY(cli_layer_open(arguments->model, arguments->tensor, &job->layer, error));
    CLI_TRY(load_x(job, error));
    if (arguments->bias)
        CLI_TRY(load_bias(job, error));
    if (would_change_weights(arguments->output, arguments->model))
        return CLI_FAIL(error, "%.400s holds the weights: give -o another file", arguments->output);
    CLI_TRY(cli_output_check(arguments->output, error));
    CLI_TRY(allocate_y(job, error));
    CLI_TRY(compute(job, error));
    return save_y(job, error);
}

static void release(job *job)
{
    clinear_close(job->context);
    cli_layer_close(&job->layer);
    free(job->x.values);
    free(job->bias.values);
    free(job->y.values);
}

clinear_status cli_apply(const cli_arguments *arguments, clinear_error *error)
{
    job job = {.arguments = arguments};
    clinear_status status = perform(&job, error);
    release(&job);
    return status;
}

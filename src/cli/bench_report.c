#include "cli/bench_report.h"

#include "cli/print.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BAR_WIDTH = 10 }; /* a row fits in 80 columns */

void cli_print_table_head(const clinear_device_info *device, bool for_model)
{
    printf("%s (%s, driver %s)\n\n", device->name, device->platform, device->driver);
    printf("%s%-8s%-14s%9s%14s %-*s%6s %s\n", for_model ? "qty " : "", "type", "m x n x k", "time",
           "rate", BAR_WIDTH + 6, "share of limit", "error", "kernel");
}

static void print_time(double us)
{
    if (us < 1000)
        printf("%6.1f us", us);
    else
        printf("%6.*f ms", us < 1e5 ? 2 : 0, us / 1000);
}

/* A matvec is as fast as it reads; a batch, as fast as it multiplies. */
static void print_rate(const cli_result *result)
{
    const cli_shape *shape = &result->shape;
    double weights = (double)shape->n * (double)shape->k, ns = result->us * 1000;
    if (shape->m == 1)
        printf("%7.1f GB/s  ",
               weights / result->type->block_values * result->type->block_bytes / ns);
    else
        printf("%6.0f GFLOP/s", 2 * (double)shape->m * weights / ns);
}

static void print_bar(double share)
{
    int filled = (int)lround(fmin(share, 1) * BAR_WIDTH);
    fputs(" [", stdout);
    for (int i = 0; i < BAR_WIDTH; i++)
        putchar(i < filled ? '#' : '.');
    printf("]%3.0f%%", fmin(100 * share, 999));
}

void cli_print_table_row(const cli_result *result, bool whole_kernel_name)
{
    char shape[64];
    snprintf(shape, sizeof shape, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, result->shape.m,
             result->shape.n, result->shape.k);
    cli_progress_clear();
    if (result->layers)
        printf("%3zu ", result->layers);
    printf("%-8s%-14s", result->type->name, shape);
    print_time(result->us);
    print_rate(result);
    print_bar(result->limit_us / result->us);
    if (result->is_right)
        printf("%6.0e", result->error);
    else
        printf("%6s", "WRONG");
    printf(" %.*s\n", (int)strcspn(result->kernel, whole_kernel_name ? "" : ":"), result->kernel);
    fflush(stdout);
}

static double prompt_rate(const cli_model_result *model)
{
    return CLI_PROMPT_TOKENS * 1e6 / model->prompt_us;
}

static double share_left_out(const cli_model_result *model)
{
    return (double)model->layers->left_out_bytes / (double)model->layers->bytes;
}

void cli_print_table_foot(const cli_model_result *model)
{
    cli_progress_clear();
    puts("\nThe limit is the time this device takes just to read the weights, or to multiply in "
         "f32.");
    if (!model)
        return;
    char caveat[64] = "";
    if (model->layers->left_out)
        snprintf(caveat, sizeof caveat, ", leaving out %.0f%% of the weights' bytes",
                 ceil(100 * share_left_out(model)));
    printf("\nThese layers alone would allow\n  %10.1f tokens/s decoding%s\n  %10.1f tokens/s "
           "reading a prompt of %d%s\n",
           1e6 / model->decode_us, caveat, prompt_rate(model), CLI_PROMPT_TOKENS, caveat);
    if (model->layers->has_experts)
        puts("with one expert from each stack.");
    if (model->layers->left_out)
        printf("Left out for their type: %zu more.\n", model->layers->left_out);
}

static void print_result_json(const cli_result *result)
{
    printf("\n  {\"type\": \"%s\", \"m\": %" PRIu64 ", \"n\": %" PRIu64 ", \"k\": %" PRIu64,
           result->type->name, result->shape.m, result->shape.n, result->shape.k);
    cli_print_json_field("kernel", result->kernel);
    printf(", \"us\": %.3f, \"limit_us\": %.3f, \"error\": %.3g", result->us, result->limit_us,
           result->error);
    if (result->layers)
        printf(", \"layers\": %zu", result->layers);
    putchar('}');
}

void cli_print_results_json(const clinear_device_info *device, const cli_result *results,
                            size_t count, const cli_model_result *model)
{
    cli_progress_clear();
    fputs("{\"device\": ", stdout);
    cli_print_json_string(device->name);
    cli_print_json_field("driver", device->driver);
    fputs(", \"results\": [", stdout);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", stdout);
        print_result_json(&results[i]);
    }
    fputs("\n]", stdout);
    if (model)
        printf(", \"model\": {\"decode_tokens_per_s\": %.2f, \"prompt_tokens_per_s\": %.2f, "
               "\"prompt_tokens\": %d, \"layers_left_out\": %zu, \"share_left_out\": %.4f}",
               1e6 / model->decode_us, prompt_rate(model), CLI_PROMPT_TOKENS,
               model->layers->left_out, share_left_out(model));
    puts("}");
}

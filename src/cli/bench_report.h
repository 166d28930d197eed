/* What `clinear bench` prints: a table as the results come, or one JSON object at the end. */
#ifndef CLI_BENCH_REPORT_H
#define CLI_BENCH_REPORT_H

#include "cli/measure/layers.h"

typedef struct cli_result {
    const clinear_type_info *type;
    cli_shape shape;
    char kernel[128];
    double us, limit_us, error;
    bool is_right;
    size_t layers; /* of a model; else 0 */
} cli_result;

typedef struct cli_model_result {
    const cli_layers *layers;
    double decode_us, prompt_us;
} cli_model_result;

void cli_print_table_head(const clinear_device_info *device, bool for_model);
void cli_print_table_row(const cli_result *result, bool whole_kernel_name);
void cli_print_table_foot(const cli_model_result *model);

/* `model` is NULL without one, here and above. */
void cli_print_results_json(const clinear_device_info *device, const cli_result *results,
                            size_t count, const cli_model_result *model);

#endif

#include "driver/layer.h"

#include <stdio.h>
#include <stdlib.h>

char warnings[8192];

void keep_warnings(void *data, clinear_log_level level, const char *line)
{
    (void)data;
    size_t used = strlen(warnings);
    if (level == CLINEAR_LOG_WARNING)
        snprintf(warnings + used, sizeof warnings - used, "%s\n", line);
}

/* Row j is all j - 2, at a scale of 1, and x is 0, 1, 2 and so on. */
clinear_status apply_layer(clinear_context *on, const char *kernel, clinear_error *error)
{
    _Alignas(16) int8_t w[LAYER_N][LAYER_K / 32][34];
    float x[LAYER_K], y[LAYER_N] = {0};
    for (int j = 0; j < LAYER_N; j++)
        for (int block = 0; block < LAYER_K / 32; block++)
            memcpy(memset(w[j][block], j - 2, sizeof w[j][block]), "\x00\x3c", 2);
    for (int l = 0; l < LAYER_K; l++)
        x[l] = (float)l;

    clinear_weights *weights;
    clinear_status status = clinear_weights_load(on, CLINEAR_Q8_0, w, LAYER_N, LAYER_K,
                                                 CLINEAR_BORROW, &weights, error);
    if (status == CLINEAR_OK)
        status = clinear_apply(
            weights, x, 1, y,
            &(clinear_apply_options){.size = sizeof(clinear_apply_options), .kernel = kernel},
            error);
    clinear_weights_free(weights);
    for (int j = 0; j < LAYER_N; j++)
        if (y[j] != (status == CLINEAR_OK ? (float)(j - 2) * LAYER_K * (LAYER_K - 1) / 2 : 0))
            abort();
    return status;
}

clinear_status open_and_apply_layer(const clinear_options *options, const char *kernel,
                                    clinear_error *error)
{
    clinear_context *own;
    clinear_status status = clinear_open(options, &own, error);
    if (status == CLINEAR_OK)
        status = apply_layer(own, kernel, error);
    clinear_close(own);
    return status;
}

/* Copies rows between ggml's tensors and packed host memory. */
#ifndef PLUGIN_ROWS_H
#define PLUGIN_ROWS_H

#include <ggml.h>

/* One row of a result of MUL_MAT_ID, and what it is made from. */
typedef struct {
    size_t expert, x_row, y_row;
} plugin_pick;

/* Some rows of a product: neighbours in its tensors or, if there are picks, in that list. */
typedef struct {
    const plugin_pick *picks;
    size_t first, count;
} plugin_rows;

/* Returns whether `packed` has changed. */
bool plugin_rows_gather(plugin_rows rows, const struct ggml_tensor *x, char *packed, int threads);

void plugin_rows_scatter(plugin_rows rows, const char *packed, const struct ggml_tensor *y,
                         int threads);

#endif

#include "ggml/rows.h"

#include <stdatomic.h>
#include <string.h>

/* A prompt's activations come to gigabytes, which is slow work for one core. OpenMP lends us the
 * threads that ggml has waiting. */
enum { MIN_PARALLEL_BYTES = 256 << 10 };

#ifdef _OPENMP
#define PRAGMA(text) _Pragma(#text)
#define IN_PARALLEL(threads, bytes)                                                                \
    PRAGMA(omp parallel for num_threads(threads) if ((bytes) >= MIN_PARALLEL_BYTES))
#else
#define IN_PARALLEL(threads, bytes) (void)(threads);
#endif

static char *row_of(const struct ggml_tensor *tensor, size_t index)
{
    char *row = tensor->data;
    for (int axis = 1; axis < GGML_MAX_DIMS; axis++) {
        row += index % (size_t)tensor->ne[axis] * tensor->nb[axis];
        index /= (size_t)tensor->ne[axis];
    }
    return row;
}

static plugin_pick pick_at(plugin_rows rows, size_t index)
{
    index += rows.first;
    return rows.picks ? rows.picks[index] : (plugin_pick){.x_row = index, .y_row = index};
}

bool plugin_rows_gather(plugin_rows rows, const struct ggml_tensor *x, char *packed, int threads)
{
    size_t bytes = ggml_row_size(x->type, x->ne[0]);
    atomic_bool changed = false;
    IN_PARALLEL(threads, rows.count * bytes)
    for (size_t i = 0; i < rows.count; i++) {
        const char *row = row_of(x, pick_at(rows, i).x_row);
        if (memcmp(packed + i * bytes, row, bytes) != 0) {
            memcpy(packed + i * bytes, row, bytes);
            changed = true;
        }
    }
    return changed;
}

void plugin_rows_scatter(plugin_rows rows, const char *packed, const struct ggml_tensor *y,
                         int threads)
{
    size_t bytes = ggml_row_size(y->type, y->ne[0]);
    IN_PARALLEL(threads, rows.count * bytes)
    for (size_t i = 0; i < rows.count; i++)
        memcpy(row_of(y, pick_at(rows, i).y_row), packed + i * bytes, bytes);
}
